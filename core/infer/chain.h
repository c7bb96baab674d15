/* One Markov chain. chain.c runs and tunes it, and a sampler moves it. */
#pragma once

#include "core/infer/sample.h"

typedef struct {
    const bc_data *data; /* rows in memory */
    const bc_sample_settings *settings;
    size_t dimension;
    bc_random random;
    double *root; /* the metric */
    double step;
    double *theta;
    void *state; /* the sampler's own */
    double *work;
    size_t evaluations, evaluations_per_checkpoint;
    bc_status status; /* once the job is cancelled, every log density is -inf */
    bc_error *error;
} bc_chain;

typedef struct {
    /* Allocates the state. The caller checks the arena. */
    void (*begin)(bc_chain *chain, bc_arena *arena);
    /* After chain->theta or chain->root is set: picks a first step, and gives the acceptance rate
     * to tune it to. */
    double (*restart)(bc_chain *chain);
    /* Moves chain->theta to the next draw. Allocates nothing. */
    bc_draw_stats (*advance)(bc_chain *chain);
    /* The fewest draws that say anything about the metric. */
    size_t (*shortest_window)(size_t dimension);
} bc_sampler;

extern const bc_sampler bc_nuts_sampler, bc_rwmh_sampler;

/* The log posterior, and its gradient unless that is NULL. */
double bc_chain_evaluate(bc_chain *chain, const double *theta, double *gradient);

/* The input of bc_chain_task. Its output is every bc_draw_stats, and then every θ. */
void bc_chain_pack(const bc_sample_settings *settings, size_t index, size_t dimension,
                   const double *start, const double *root, bc_buffer *packed);
/* The bytes that a running chain needs besides its output. */
size_t bc_chain_memory(const bc_model *model, const bc_sample_settings *settings);
