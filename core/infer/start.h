/* Where Markov chains start. */
#pragma once

#include "core/infer/laplace.h"

/* The log posterior at each of `count` points, in one pass. */
bc_status bc_log_posteriors(const bc_data *data, const double *thetas, size_t count,
                            double *log_densities, bc_error *error);

/* `count` Laplace draws and their log posteriors. A draw that the posterior all but rules out is
 * pulled towards the mode, since a chain might never leave it. */
bc_status bc_chain_starts(const bc_data *data, const bc_laplace *laplace, uint64_t seed,
                          size_t count, double *thetas, double *log_densities, bc_error *error);
