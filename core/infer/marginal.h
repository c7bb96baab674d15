/* With group terms the joint mode is degenerate, as a variance runs to 0. So the marginal
 * parameters φ maximise Laplace's approximation to their own posterior, as in lme4 and TMB,
 *
 *     log p(φ) = log p(x̂, φ) - log det L
 *
 * where x̂ is the mode of the other parameters given φ, and L the factor of the curvature there. */
#pragma once

#include "core/infer/newton.h"

typedef struct {
    size_t count;
    double *factor; /* [count²], lower triangular and row-major, of the curvature of log p(φ) */
    /* [population-level parameter × count]: the share of that one's variance, given those that are
     * eliminated after it, which is in proportion to exp(2φ). */
    double *shares;
} bc_marginal;

size_t bc_marginal_count(const bc_model *model);

/* Finds φ from `start`, and sets `newton` to the mode given it. */
bc_status bc_marginal_climb(const bc_data *data, const double *start, bc_arena *arena,
                            bc_newton *newton, bc_marginal *marginal, bc_error *error);
