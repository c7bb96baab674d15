/* The search for a posterior's other modes. */
#pragma once

#include "core/infer/sample.h"
#include "core/select/reference.h"

/* `count` points far from the mode, where a user's sampler might start or stray. */
void bc_far_points(const bc_laplace *posterior, bc_random *random, size_t count, double *thetas);

enum { BC_MOST_MODES = 8, BC_POINTS_A_MODE = 8 };

/* Climbs the coreset's posterior from far points. `thetas` gets BC_POINTS_A_MODE points for each of
 * the highest distinct modes: the mode, and then draws around it. */
bc_status bc_find_modes(const bc_reference *reference, const bc_data *coreset, uint64_t seed,
                        double *thetas, size_t *modes, bc_error *error);

/* Looks for a mode that is higher and heavier than the `start` of chains on the `sampled` rows, and
 * that they never reached. `*values` is model->names there, or NULL. A mixture's spikes, and a
 * model with many parameters, are not searched. */
bc_status bc_find_higher_mode(const bc_data *all_rows, const bc_data *sampled,
                              const bc_laplace *start, const bc_chains *chains, uint64_t seed,
                              bc_arena *arena, const double **values, bc_error *error);
/* Whether a posterior stays level, far along some direction. Corners leave no
 * curvature either, and chains cannot tell: rounding alone confines them in the end. */
bc_status bc_has_flat_direction(const bc_data *data, const bc_laplace *posterior, bool *flat,
                                bc_error *error);
