/* A regression's curvature, as a tile for each pair of blocks.
 *
 * In a dense model, the tiles are parts of one square matrix. In a sparse one they lie end to end,
 * and a tile keeps only what can be nonzero: for two blocks with the same levels, its diagonal, and
 * for two with many levels each, a list of the entries that the rows touch. */
#pragma once

#include "core/model/model.h"

/* Chooses dense or sparse by the model's predictors, and sets `curvature_size` and `pivots`. */
bc_status bc_tiles_lay_out(bc_model *model, bc_arena *arena, bc_error *error);
/* How many entries each row lists. */
size_t bc_tiles_entries_a_row(const bc_model *model);
/* About how many entries a sparse factor has, if all but the largest block fill in. That is capped,
 * as nested groups do not. */
size_t bc_tiles_factor_entries(const bc_model *model);
/* Doubles of `work`. */
size_t bc_tiles_work(const bc_model *model);

/* Gives -w ∂²ℓ/∂η_a ∂η_b of each row for b ≤ a, or NULL if that is 0 in all. */
typedef const double *bc_pair_curvature(void *context, size_t a, size_t b);

void bc_tiles_add(const bc_model *model, const bc_rows *rows, bc_pair_curvature *curvature,
                  void *context, bc_derivatives *sums, double *work);
/* Appends a sparse model's tiles to its list of entries. */
void bc_tiles_list(const bc_model *model, const double *tiles, bc_buffer *entries);
