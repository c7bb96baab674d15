/* What a corrected coreset adds to its rows' log-likelihood, so that the value, gradient and
 * curvature at `center` are those of all rows. With δ = θ - center, it is
 *
 *     value + gradient · δ - δᵀ curvature δ / 2
 *
 * A normal likelihood is a quadratic in the coefficients over σ², so there the remainder is exact.
 * With t = δ[sigma], in which the quadratic q(δ) above has no part, it is
 *
 *     value - weight · t - squares · (exp(-2t) - 1) / 2 + exp(-2t) · (q(δ) - value) */
#pragma once

#include "core/linalg/symmetric.h"
#include "core/model/model.h"

/* A function's value and first two derivatives at one point. */
typedef struct {
    double value;
    double *gradient;
    bc_symmetric curvature; /* the negative Hessian */
} bc_expansion;

typedef struct bc_remainder {
    double *center;
    bc_expansion at_center;
    ptrdiff_t sigma; /* or -1 */
    double weight, squares;
    double power; /* that its likelihood is raised to: 1, unless a sampler is to reach further */
} bc_remainder;

/* Whether the remainder makes any rows exact. */
bool bc_remainder_is_exact(const bc_model *model);
/* From the log-likelihoods of all rows and of the coreset's, both expanded at `center`. */
bc_status bc_remainder_of(const bc_model *model, const double *center, const bc_expansion *all,
                          const bc_expansion *rows, bc_arena *arena, const bc_remainder **remainder,
                          bc_error *error);

/* Gives its value, and adds its gradient unless that is NULL. `work` has room for two θ. */
double bc_remainder_add(const bc_remainder *remainder, const double *theta, double *gradient,
                        double *work);
/* Adds all three to `sum`, whose new curvature belongs to `arena`. */
bc_status bc_remainder_expand(const bc_remainder *remainder, const double *theta, bc_arena *arena,
                              bc_expansion *sum, bc_error *error);

/* `remainder` may be NULL, and is then unpacked as NULL. */
void bc_remainder_pack(const bc_remainder *remainder, bc_buffer *packed);
bc_status bc_remainder_unpack(bc_reader *packed, size_t dimension, bc_arena *arena,
                              const bc_remainder **remainder, bc_error *error);
