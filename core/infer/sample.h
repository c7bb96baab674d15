/* Draws from a posterior, in chains. */
#pragma once

#include "core/infer/laplace.h"
#include "core/model/task.h"

typedef enum { BC_METHOD_NUTS, BC_METHOD_RWMH, BC_METHOD_LAPLACE } bc_method;

enum { BC_MAX_TREE_DEPTH = 15 };

typedef struct {
    bc_method method;
    uint64_t seed;
    size_t chains, warmup, draws; /* the last two for each chain */
    double target_accept;         /* NUTS: the mean acceptance that its step is tuned to */
    size_t max_depth;             /* NUTS: a draw takes fewer than 2^max_depth steps */
} bc_sample_settings;

/* What the sampler says of one draw. What a method does not have is 0. */
typedef struct {
    double log_density; /* up to a constant; of the Gaussian, with BC_METHOD_LAPLACE */
    double acceptance, step;
    double depth, leapfrogs, divergent, energy;
} bc_draw_stats;

/* Draw t of chain c is number c * length + t. */
typedef struct {
    size_t chains, length;
    double *thetas; /* [chains × length × dimension] */
    bc_draw_stats *stats;
} bc_chains;

/* Runs each chain as a task, from its own Laplace draw. `data` is rows in memory, except with
 * BC_METHOD_LAPLACE, which reads none. The job's progress moves between the two fractions. */
bc_status bc_sample(const bc_data *data, const bc_laplace *laplace,
                    const bc_sample_settings *settings, double progress_from, double progress_to,
                    bc_arena *arena, bc_chains *draws, bc_error *error);
/* The most bytes that it holds, `draws` included, when `threads` chains run at once. */
size_t bc_sample_memory(const bc_model *model, const bc_sample_settings *settings, size_t threads);

/* How far the posterior is from its Laplace approximation: the standard deviation of their log
 * ratio over `most` of these Laplace draws, in one pass. Infinite if a draw is impossible. */
bc_status bc_laplace_misfit(const bc_data *data, const bc_chains *draws, size_t most,
                            double *misfit, bc_error *error);

extern const bc_task_kind bc_chain_task;
