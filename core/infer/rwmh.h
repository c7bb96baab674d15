/* Random-walk Metropolis, with a proposal adapted from the Laplace approximation. */
#pragma once

#include "core/infer/laplace.h"

/* `count` nearly independent draws from the posterior of `data`. Each is the end of its own walk
 * from a Laplace draw. All walks step together, so this takes 50 to 150 passes of `count` draws. */
bc_status bc_rwmh_draw(const bc_data *data, const bc_laplace *laplace, uint64_t seed, size_t count,
                       double *thetas, bc_error *error);

/* The best step and acceptance rate on a Gaussian (Gelman, Roberts and Gilks 1996). */
double bc_rwmh_step(size_t dimension);
double bc_rwmh_acceptance(size_t dimension);

/* proposal = theta + step · root · z, for a new standard normal `z`. */
void bc_rwmh_propose(const double *root, size_t dimension, double step, const double *theta,
                     bc_random *random, double *z, double *proposal);
/* The chance of moving between these log densities: 0 unless the proposal's is finite. */
double bc_rwmh_chance(double current, double proposed);
