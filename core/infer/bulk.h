/* Where a posterior has its mass. With many parameters that can be far from the mode, though none
 * is skewed: L levels in N rows put a fitted σ about L / √(2N) standard deviations too low. */
#pragma once

#include "core/infer/laplace.h"

/* Moves and scales the approximation to fit the posterior of rows in memory, by the variational
 * bound. `moved` shares the rest with it, and serves only for draws and reports. It has no
 * `bulk.center` if the search does not settle, as where the posterior is cut off. */
bc_status bc_move_to_bulk(const bc_data *data, const bc_laplace *laplace, uint64_t seed,
                          bc_arena *arena, bc_laplace *moved, bc_error *error);
