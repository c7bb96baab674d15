/* A whole coreset, by a selector, as a corrected one, or by whichever should give a good posterior
 * soonest. */
#pragma once

#include "core/select/corrected.h"

/* The coreset belongs to `arena`, and points to `data`. */
bc_status bc_coreset_build(const bc_data *data, const bc_coreset_settings *settings,
                           bc_arena *arena, bc_coreset *coreset, bc_error *error);
/* As a selector's `memory`. */
void bc_coreset_memory(const bc_model *model, const bc_coreset_settings *settings, size_t threads,
                       size_t *least, size_t *wanted);
