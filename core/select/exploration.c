#include "core/select/exploration.h"

#include "core/infer/diagnostics.h"
#include "core/select/rank.h"

#include <cblas.h>
#include <math.h>
#include <string.h>

enum { NARROW_DIMENSION = 32, STARTS = 24, WIDE_STARTS = 4, MOST_CLIMBED_DIMENSION = 200 };

static const double drifting_rhat = 1.5;
/* Of the full posterior's, in some parameter. */
static const double spike_width = 1e-3;

/* Few parameters make for cheap steps, and for the strangest shapes. */
static bc_sample_settings settings_for(const bc_model *model, uint64_t seed) {
    bool narrow = model->dimension <= NARROW_DIMENSION;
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
    return dimension <= NARROW_DIMENSION ? sqrt(1 - exp2(-2 / (double)dimension)) : 0;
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

/* In turn: a Laplace draw from 3 to 100 times as far out; a point within 3 of zero, which covers
 * where Stan and PyMC start; and the mode with some parameters set like that. */
void bc_far_points(const bc_laplace *posterior, bc_random *random, size_t count, double *thetas) {
    size_t d = posterior->dimension;
    bc_laplace_draw(posterior, random, count, thetas);
    for (size_t s = 0; s < count; s++) {
        double stretch = 3 * pow(33, bc_random_uniform(random));
        for (size_t j = 0; j < d; j++) {
            double *value = &thetas[s * d + j], anywhere = 6 * bc_random_uniform(random) - 3;
            if (s % 3 == 0) {
                *value = posterior->mode[j] + stretch * (*value - posterior->mode[j]);
            } else if (s % 3 == 1 || bc_random_bits(random) & 1) {
                *value = anywhere;
            }
        }
    }
}

typedef struct {
    const bc_reference *reference;
    const bc_data *coreset;
    uint64_t seed;
    const double *starts;
    double *points;
    bc_ranked *heights;
} mode_search;

static double spread_of(const double *thetas, size_t count, const double *mode, size_t d,
                        size_t j) {
    double squares = 0;
    for (size_t s = 0; s < count; s++) {
        squares += pow(thetas[s * d + j] - mode[j], 2);
    }
    return sqrt(squares / (double)count);
}

/* A mixture's likelihood has no bound where a component shrinks onto one row, whatever the rows.
 * No choice of them removes such a spike, so it counts only if a chain falls into it. */
static bool is_spike(const bc_reference *reference, const bc_laplace *top, const double *around) {
    const bc_laplace *full = reference->posterior;
    const bc_draws *draws = &reference->draws;
    size_t d = full->dimension;
    bool spike = !top->proper;
    for (size_t j = 0; j < d && !spike; j++) {
        spike = spread_of(around, BC_POINTS_A_MODE - 1, top->mode, d, j) <
                spike_width * spread_of(draws->thetas, draws->count, full->mode, d, j);
    }
    return spike && full->proper;
}

static bc_status climb(void *context, size_t index, bc_error *error) {
    const mode_search *search = context;
    bc_runtime alone = bc_runtime_inline(search->coreset->runtime);
    bc_data coreset = *search->coreset;
    coreset.runtime = &alone;
    size_t d = coreset.model->dimension;
    BC_SCRATCH(scratch);
    bc_laplace top;
    search->heights[index] = (bc_ranked){-INFINITY, index};
    bc_status status =
        bc_laplace_fit(&coreset, search->starts + index * d, 0, &scratch, &top, error);
    if (status != BC_OK) {
        return status == BC_ERR_NUMERIC ? BC_OK : status;
    }
    double *points = search->points + index * BC_POINTS_A_MODE * d;
    for (size_t k = 0; k < BC_POINTS_A_MODE; k++) {
        memcpy(points + k * d, top.mode, d * sizeof *points);
    }
    if (top.proper) {
        bc_random random = bc_random_stream(search->seed, "around a mode", index);
        bc_laplace_draw(&top, &random, BC_POINTS_A_MODE - 1, points + d);
    }
    if (!is_spike(search->reference, &top, points + d)) {
        search->heights[index].key = fmax(top.log_posterior, -INFINITY);
    }
    return BC_OK;
}

/* Whether it is a tenth of a standard deviation from each mode so far, in some parameter. */
static bool is_new(const bc_reference *reference, const double *mode, const double *thetas,
                   size_t modes) {
    const bc_draws *draws = &reference->draws;
    size_t d = reference->posterior->dimension;
    bool apart = true;
    for (size_t m = 0; m < modes && apart; m++) {
        apart = false;
        for (size_t j = 0; j < d && !apart; j++) {
            apart = fabs(mode[j] - thetas[m * BC_POINTS_A_MODE * d + j]) >
                    spread_of(draws->thetas, draws->count, reference->posterior->mode, d, j) / 10;
        }
    }
    return apart;
}

bc_status bc_find_modes(const bc_reference *reference, const bc_data *coreset, uint64_t seed,
                        double *thetas, size_t *modes, bc_error *error) {
    size_t d = coreset->model->dimension, values = BC_POINTS_A_MODE * d;
    size_t count = d <= NARROW_DIMENSION ? STARTS : d <= MOST_CLIMBED_DIMENSION ? WIDE_STARTS : 0;
    BC_SCRATCH(scratch);
    double *starts = bc_arena_alloc(&scratch, count, d * sizeof(double));
    mode_search search = {reference,
                          coreset,
                          seed,
                          starts,
                          bc_arena_alloc(&scratch, count, values * sizeof(double)),
                          BC_NEW(&scratch, bc_ranked, count)};
    BC_TRY(bc_arena_status(&scratch, error));
    bc_random random = bc_random_stream(seed, "far starts", 0);
    bc_far_points(reference->posterior, &random, count, starts);
    BC_TRY(bc_for_each(coreset->runtime, count, climb, &search, error));
    *modes = 0;
    for (size_t k = 0; k < count && *modes < BC_MOST_MODES; k++) {
        bc_rank_split(search.heights + k, count - k, 1);
        bc_ranked next = search.heights[k];
        const double *points = search.points + next.index * values;
        if (isfinite(next.key) && is_new(reference, points, thetas, *modes)) {
            memcpy(thetas + (*modes)++ * values, points, values * sizeof *thetas);
        }
    }
    return BC_OK;
}
