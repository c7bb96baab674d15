/* Unicode's composed form (NFC), in which names and levels are kept and compared. */
#pragma once

#include "api/json.h"

/* A composed copy of valid UTF-8. A failure marks the arena. */
const char *api_composed(const char *text, size_t size, bc_arena *arena);
/* A new reference to `value` with its strings and keys composed, or NULL on failure. */
json_t *api_json_composed(json_t *value);
