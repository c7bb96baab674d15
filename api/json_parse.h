#pragma once

#include "api/json.h"

/* json_loadb, made safe for when memory runs out, which is this function's only failure. Text that
 * is not JSON sets `value` to NULL and fills `cause`, which may be NULL. */
bc_status api_json_parse(const char *text, size_t size, size_t flags, json_t **value,
                         json_error_t *cause, bc_error *error);
