/* One Markov chain. chain.c runs and tunes it, and a sampler moves it.
 *
 * Its position is θ, or in a sparse model the z of its transport. The metric covers the leading
 * `adapted` coordinates: all of θ, or the marginal parameters. The rest of z is nearly standard
 * normal as it is. */
#pragma once

#include "core/infer/sample.h"

typedef struct {
    const bc_data *data; /* rows in memory */
    const bc_sample_settings *settings;
    size_t dimension, adapted;
    const bc_transport *transport; /* or NULL */
    bc_random random;
    double *root; /* the metric */
    double step, longest_step;
    double *position;
    void *state; /* the sampler's own */
    double *theta, *work;
    size_t evaluations, evaluations_per_checkpoint;
    bc_status status; /* once the job is cancelled, every log density is -inf */
    bc_error *error;
} bc_chain;

typedef struct {
    /* Allocates the state. The caller checks the arena. */
    void (*begin)(bc_chain *chain, bc_arena *arena);
    /* After chain->position or chain->root is set: picks a first step, and gives the acceptance
     * rate to tune it to. */
    double (*restart)(bc_chain *chain);
    /* Moves chain->position to the next draw. Allocates nothing. */
    bc_draw_stats (*advance)(bc_chain *chain);
    /* Sees each of the last draws before a restart. May be NULL. */
    void (*observe)(bc_chain *chain);
    /* The fewest draws that say anything about the metric. */
    size_t (*shortest_window)(size_t dimension);
} bc_sampler;

extern const bc_sampler bc_nuts_sampler, bc_rwmh_sampler;

/* The log density of a position, and its gradient unless that is NULL. */
double bc_chain_evaluate(bc_chain *chain, const double *position, double *gradient);

/* The input of bc_chain_task. Its output is every bc_draw_stats, and then every θ. */
void bc_chain_pack(const bc_data *data, const bc_sample_settings *settings, size_t index,
                   const double *start, const bc_laplace *laplace, bc_buffer *packed);
size_t bc_chain_input_memory(const bc_model *model);
/* The bytes that a running chain needs besides its output. */
size_t bc_chain_memory(const bc_model *model, const bc_sample_settings *settings);
