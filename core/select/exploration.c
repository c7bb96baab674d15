#include "core/select/exploration.h"

#include "core/infer/diagnostics.h"

#include <cblas.h>
#include <math.h>

static const double drifting_rhat = 1.5;

/* Few parameters make for cheap steps, and for the strangest shapes. */
static bc_sample_settings settings_for(const bc_model *model, uint64_t seed) {
    bool narrow = model->dimension <= BC_NARROW_DIMENSION;
    return (bc_sample_settings){.method = BC_METHOD_NUTS,
                                .seed = seed,
                                .chains = narrow ? 4 : 2,
                                .warmup = narrow ? 150 : 40,
                                .draws = narrow ? 256 : 128,
                                .target_accept = 0.8,
                                .max_depth = narrow ? 8 : 7};
}

size_t bc_exploration_memory(const bc_model *model) {
    bc_sample_settings settings = settings_for(model, 0);
    size_t count = settings.chains * settings.draws;
    return bc_sample_memory(model, &settings, settings.chains) +
           3 * bc_comparison_memory(model, count, count);
}

double bc_flattening(size_t dimension) {
    /* The effective share of the draws is (1 - flattening²)^(dimension / 2). */
    return dimension <= BC_NARROW_DIMENSION ? sqrt(1 - exp2(-2 / (double)dimension)) : 0;
}

/* The caller's own progress goes on: the sampler's would name another stage. */
typedef struct {
    bc_monitor monitor;
    bc_monitor *watched;
} quiet_monitor;

static bool proceed_quietly(bc_monitor *self) {
    bc_monitor *watched = ((quiet_monitor *)self)->watched;
    return !watched || watched->proceed(watched);
}

static bc_status find_drift(const bc_data *rows, const bc_sample_settings *settings,
                            const bc_chains *chains, bool *drifted, bc_error *error) {
    size_t d = rows->model->dimension, count = chains->chains * chains->length, cut_short = 0;
    BC_SCRATCH(scratch);
    bc_draw_summary *summaries = BC_NEW(&scratch, bc_draw_summary, d);
    BC_TRY(bc_arena_status(&scratch, error));
    BC_TRY(bc_summarize(chains->thetas, d, chains->chains, chains->length, 0.9, rows->runtime,
                        summaries, error));
    for (size_t s = 0; s < count; s++) {
        cut_short += chains->stats[s].depth >= (double)settings->max_depth;
    }
    *drifted = 2 * cut_short > count;
    for (size_t j = 0; j < d; j++) {
        *drifted |= !(summaries[j].rhat <= drifting_rhat);
    }
    return BC_OK;
}

bc_status bc_explore(const bc_data *rows, const bc_laplace *start, double flattening, uint64_t seed,
                     bc_arena *arena, bc_exploration *exploration, bc_error *error) {
    bc_sample_settings settings = settings_for(rows->model, seed);
    size_t count = settings.chains * settings.draws;
    bc_rows lighter = *rows->rows;
    lighter.weights = BC_COPY(arena, double, lighter.weights, lighter.count);
    double *log_likelihoods = BC_NEW(arena, double, count);
    BC_TRY(bc_arena_status(arena, error));
    cblas_dscal((int)lighter.count, 1 - flattening, lighter.weights, 1);
    bc_remainder flatter;
    if (lighter.remainder) {
        flatter = *lighter.remainder;
        flatter.power = 1 - flattening;
        lighter.remainder = &flatter;
    }
    quiet_monitor quiet = {{.proceed = proceed_quietly}, rows->runtime->monitor};
    bc_runtime runtime = *rows->runtime;
    runtime.monitor = &quiet.monitor;
    bc_data flattened = *rows;
    flattened.rows = &lighter;
    flattened.runtime = &runtime;

    bc_chains chains;
    BC_TRY(bc_sample(&flattened, start, &settings, 0, 1, arena, &chains, error));
    BC_TRY(bc_log_likelihood_sums(rows, chains.thetas, count, log_likelihoods, error));
    *exploration = (bc_exploration){.draws = {count, chains.thetas, log_likelihoods, flattening}};
    return start->proper ? BC_OK
                         : find_drift(rows, &settings, &chains, &exploration->drifted, error);
}
