/* Where a coreset's posterior has mass: short NUTS runs, and a search for other modes. */
#pragma once

#include "core/infer/sample.h"
#include "core/select/reference.h"
#include "core/select/verdict.h"

typedef struct {
    bc_coreset_draws draws;
    bool drifted; /* the chains went their own ways, as on an improper posterior */
} bc_exploration;

/* Samples rows in memory, with their likelihood raised to the power 1 - flattening. The chains
 * start from `start`, and take their first metric from it. */
bc_status bc_explore(const bc_data *rows, const bc_laplace *start, double flattening, uint64_t seed,
                     bc_arena *arena, bc_exploration *exploration, bc_error *error);
/* The flattening at which a Gaussian's draws lose half their worth as an importance sample. It is 0
 * where that would hardly widen them. */
double bc_flattening(size_t dimension);

/* `count` points far from the mode, where a user's sampler might start or stray. */
void bc_far_points(const bc_laplace *posterior, bc_random *random, size_t count, double *thetas);

enum { BC_MOST_MODES = 8, BC_POINTS_A_MODE = 8 };

/* Climbs the coreset's posterior from far points. `thetas` gets BC_POINTS_A_MODE points for each of
 * the highest distinct modes: the mode, and then draws around it. */
bc_status bc_find_modes(const bc_reference *reference, const bc_data *coreset, uint64_t seed,
                        double *thetas, size_t *modes, bc_error *error);

/* About how many bytes a check's explorations need. */
size_t bc_exploration_memory(const bc_model *model);
