/* Corrected coresets: sampled rows, and a remainder that makes the value, gradient and curvature at
 * the mode exact (Quiroz, Kohn, Villani and Tran 2019). The rows carry only the higher orders. */
#pragma once

#include "core/select/coreset.h"

#define BC_CORRECTED_TARGET_KL 0.05

/* Sets the coreset's selection, quality and growth_end, from its reference. Where more than
 * `most_share` of the rows would be needed, it takes them all if its settings let it. */
bc_status bc_corrected_search(const bc_coreset_settings *settings, double most_share,
                              bc_arena *arena, bc_coreset *coreset, bc_error *error);
/* One of this size, unchecked. */
bc_status bc_corrected_sample(const bc_reference *reference, size_t size, bc_arena *arena,
                              bc_rows *rows, bc_error *error);
/* Bytes, with this many rows. */
size_t bc_corrected_memory(const bc_model *model, size_t size);
size_t bc_corrected_first_size(const bc_model *model, const bc_coreset_settings *settings);
