/* Where a coreset's posterior has mass: short NUTS runs. */
#pragma once

#include "core/infer/sample.h"
#include "core/select/verdict.h"

/* Up to this many parameters, a posterior is explored most thoroughly. */
enum { BC_NARROW_DIMENSION = 32 };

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

/* About how many bytes a check's explorations need. */
size_t bc_exploration_memory(const bc_model *model);
