/* Random-walk Metropolis, with a proposal adapted from the Laplace approximation. */
#pragma once

#include "core/infer/laplace.h"

/* `count` draws from the posterior of `data`, after warm-up and thinned to be nearly independent.
 */
bc_status bc_rwmh_draw(const bc_data *data, const bc_laplace *laplace, uint64_t seed, size_t count,
                       double *thetas, bc_error *error);
