/* A map from z to θ under which a sparse model's posterior is nearly a standard normal, whatever
 * its groups' variances are.
 *
 * The leading coordinates of z give the marginal parameters φ. The others are found by solving
 * Lᵀ (θ - mode) = z from the last pivot back, each given those after it. But where the factor has
 * a level's precision D and mean μ at the fitted φ, with the prior's precision P̂ in it, the level
 * gets D - P̂ + P(φ) and the mean that goes with that. So a level with many rows is centred, one
 * with few is not, and the correlation of an intercept with its groups' means comes from the
 * factor. */
#pragma once

#include "core/infer/marginal.h"

typedef struct bc_transport bc_transport;

/* Keeps `mode` and `marginal`, but not `factor`. */
bc_status bc_transport_of(const bc_model *model, const double *mode, const bc_factor *factor,
                          const bc_marginal *marginal, bc_arena *arena,
                          const bc_transport **transport, bc_error *error);

/* Each gives log |∂θ/∂z|, less its value at the mode. The two vectors may be one. */
double bc_transport_forward(const bc_transport *transport, const double *z, double *theta);
double bc_transport_inverse(const bc_transport *transport, const double *theta, double *z);
/* Turns the gradient of f by θ into that of f + log |∂θ/∂z| by z. `work` has room for one θ. */
void bc_transport_pull_back(const bc_transport *transport, const double *z, const double *theta,
                            double *gradient, double *work);
/* Multiplications in one map. */
size_t bc_transport_cost(const bc_transport *transport);
