/* A regression's rows, as blocks. Each adds to one linear predictor:
 *
 *     η += Σ_t value_t · θ[first + level · width + t]
 *
 * A dense block has one level. An indexed block reads each row's level from a column, so a row
 * costs the same however many levels there are. Functions here take at most BC_CHUNK_ROWS rows. */
#pragma once

#include "core/base/rows.h"

/* A row's level where it has none, as in a factor's reference level. Below this is a level that the
 * fit never saw, whose number is a hash of its label. */
enum { BC_NO_LEVEL = -1 };

typedef struct {
    size_t first, width, levels;
    ptrdiff_t level_at;           /* a row's column, or -1 for a dense block */
    ptrdiff_t values_at;          /* the first of `width` columns, or -1 for the one value 1 */
    const struct bc_group *group; /* whose effects these are, or NULL */
} bc_row_block;

/* η = shift + offset + its blocks. */
typedef struct {
    const bc_row_block *blocks;
    size_t block_count;
    double shift;
    ptrdiff_t offset_at; /* a row's column, or -1 */
    ptrdiff_t intercept; /* the coefficient of the constant, or -1 */
    bool varies;         /* from row to row. If not, it is θ[intercept] */
} bc_predictor;

/* The predictor that gives the change in η for a change in θ. */
static inline bc_predictor bc_predictor_change(const bc_predictor *predictor) {
    bc_predictor change = *predictor;
    change.shift = 0;
    change.offset_at = -1;
    return change;
}

/* eta[s * rows->count + i] at θ_s = thetas + s * dimension. */
void bc_predictor_values(const bc_predictor *predictor, const bc_rows *rows, const double *thetas,
                         size_t dimension, size_t draws, double *eta);
/* gradient += Σ_i v_i ∂η_i/∂θ */
void bc_predictor_add_gradient(const bc_predictor *predictor, const bc_rows *rows, const double *v,
                               double *gradient);
/* out[i] += v_i ∂η_i/∂θ[coordinate] */
void bc_predictor_add_partial(const bc_predictor *predictor, const bc_rows *rows, const double *v,
                              size_t coordinate, double *out);

/* Where each row's coefficients start, from the block's first. A row with no level gets 0, and 0 in
 * `present`, which is 1 for the others. Returns how many have none. */
size_t bc_block_places(const bc_row_block *block, const bc_rows *rows, int32_t *places,
                       double *present);
/* out[i] = v[i] · value_t of row i. `out` may be `v`. */
void bc_block_scale(const bc_row_block *block, const bc_rows *rows, size_t t, const double *v,
                    double *out);
