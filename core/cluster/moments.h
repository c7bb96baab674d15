/* A cluster's sufficient statistics. They are held about the cluster's own mean, so that neither
 * the data's origin nor a far outlier costs precision. */
#pragma once

#include <stddef.h>

typedef enum { BC_COVARIANCE_FULL, BC_COVARIANCE_DIAGONAL, BC_COVARIANCE_FIXED } bc_covariance;

typedef struct {
    bc_covariance covariance;
    size_t dimension;
} bc_shape;

/* Moments and kernels are both records of doubles: a number, a vector, and a matrix. A full matrix
 * is column-major, and only its lower triangle has a meaning. The others keep their diagonal alone.
 *
 * Moments are the weight Σw, the mean, and the scatter Σw (x - mean)(x - mean)ᵀ. */
static inline size_t bc_matrix_size(bc_shape shape) {
    return shape.dimension * (shape.covariance == BC_COVARIANCE_FULL ? shape.dimension : 1);
}

static inline size_t bc_record_size(bc_shape shape) {
    return 1 + shape.dimension + bc_matrix_size(shape);
}

/* Where a record has entry (j, j) of its matrix. */
static inline size_t bc_diagonal_at(bc_shape shape, size_t j) {
    return 1 + shape.dimension +
           j * (shape.covariance == BC_COVARIANCE_FULL ? shape.dimension + 1 : 1);
}

/* Adds scale · (a - b)(a - b)ᵀ to the record's matrix. `b` may be NULL, for zero. */
void bc_record_add_outer(bc_shape shape, double *record, double scale, const double *a,
                         const double *b);

/* Turns Σw, Σw (x - origin) and Σw (x - origin)(x - origin)ᵀ into moments. */
void bc_moments_centre(bc_shape shape, double *sums, const double *origin);
/* The moments of `moments`' rows, weighted by `keep`, with `other`'s rows, weighted by `add`. */
void bc_moments_blend(bc_shape shape, double *moments, double keep, const double *other,
                      double add);
