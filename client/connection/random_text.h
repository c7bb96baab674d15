/* Text that nobody can guess or repeat, for tokens and keys. */
#pragma once

#include "core/base/arena.h"

bc_status client_random_text(bc_arena *arena, const char **text, bc_error *error);
