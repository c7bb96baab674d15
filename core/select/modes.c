#include "core/select/modes.h"

#include "core/base/products.h"
#include "core/infer/start.h"
#include "core/model/priors.h"
#include "core/select/exploration.h"
#include "core/select/rank.h"

#include <math.h>
#include <string.h>

enum { STARTS = 24, WIDE_STARTS = 4, MOST_CLIMBED_DIMENSION = 200 };

/* Of the full posterior's, in some parameter. */
static const double spike_width = 1e-3;
/* In the standard deviations that a ridge on the curvature gives. */
static const double flat_distance = 1000;
/* Of a parameter's value. */
static const double long_step = 1e-3;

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
    size_t count = d <= BC_NARROW_DIMENSION      ? STARTS
                   : d <= MOST_CLIMBED_DIMENSION ? WIDE_STARTS
                                                 : 0;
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

static double log_mass(const bc_laplace *mode) {
    return mode->log_posterior - bc_factor_log_determinant(&mode->factor);
}

/* Whether `mode` is over a nat above the chains' start and their best draw. */
static bc_status is_above_chains(const bc_data *all_rows, const bc_laplace *start,
                                 const bc_chains *chains, const double *mode, bool *above,
                                 bc_error *error) {
    size_t d = start->dimension, best = 0;
    for (size_t s = 0; s < chains->chains * chains->length; s++) {
        best = chains->stats[s].log_density > chains->stats[best].log_density ? s : best;
    }
    const double *points[] = {mode, start->mode, chains->thetas + best * d};
    double heights[BC_COUNT(points)];
    for (size_t k = 0; k < BC_COUNT(points); k++) {
        BC_TRY(bc_log_posteriors(all_rows, points[k], 1, &heights[k], error));
    }
    *above = heights[0] > fmax(heights[1], heights[2]) + 1;
    return BC_OK;
}

bc_status bc_find_higher_mode(const bc_data *all_rows, const bc_data *sampled,
                              const bc_laplace *start, const bc_chains *chains, uint64_t seed,
                              bc_arena *arena, const double **values, bc_error *error) {
    const bc_model *model = sampled->model;
    *values = NULL;
    if (bc_is_unimodal(model) || model->family->multimodal || model->pivots || !start->proper ||
        model->dimension > BC_NARROW_DIMENSION) {
        return BC_OK;
    }
    BC_SCRATCH(scratch);
    double *thetas = bc_arena_alloc(&scratch, (size_t)BC_MOST_MODES * BC_POINTS_A_MODE,
                                    model->dimension * sizeof(double));
    BC_TRY(bc_arena_status(&scratch, error));
    bc_reference known = {
        .posterior = start,
        .draws = {.count = chains->chains * chains->length, .thetas = chains->thetas}};
    size_t modes = 0;
    BC_TRY(bc_find_modes(&known, sampled, seed, thetas, &modes, error));
    for (size_t m = 0; m < modes && !*values; m++) {
        bc_laplace top;
        bool above = false;
        BC_TRY(bc_laplace_fit(sampled, thetas + m * BC_POINTS_A_MODE * model->dimension, 0,
                              &scratch, &top, error));
        if (top.proper && top.log_posterior > start->log_posterior + 1 &&
            log_mass(&top) > log_mass(start)) {
            BC_TRY(is_above_chains(all_rows, start, chains, top.mode, &above, error));
        }
        if (above) {
            double *reported = BC_NEW(arena, double, model->names.count);
            BC_TRY(bc_arena_status(arena, error));
            bc_model_report(model, top.mode, reported);
            *values = reported;
        }
    }
    return BC_OK;
}

/* Under separation Newton's method stops for want of gain, with a step that is still long and a
 * curvature that is still positive. Three standard deviations on, the posterior is no lower. */
static bc_status runs_away(const bc_data *data, const bc_laplace *posterior, bool *flat,
                           bc_error *error) {
    size_t d = posterior->dimension;
    const double *mode = posterior->mode, *before = posterior->expanded_at;
    bool moving = false;
    for (size_t j = 0; before && j < d; j++) {
        moving |= fabs(mode[j] - before[j]) > long_step * fabs(mode[j]);
    }
    if (!moving || !bc_may_be_improper(data->model)) {
        return BC_OK;
    }
    BC_SCRATCH(scratch);
    double *theta = BC_NEW(&scratch, double, d), height = 0;
    BC_TRY(bc_arena_status(&scratch, error));
    for (size_t j = 0; j < d; j++) {
        theta[j] = mode[j] - before[j];
    }
    bc_factor_multiply_upper(&posterior->factor, theta);
    double steps = 3 / sqrt(bc_dot(theta, theta, d));
    for (size_t j = 0; j < d; j++) {
        theta[j] = mode[j] + steps * (mode[j] - before[j]);
    }
    BC_TRY(bc_log_posteriors(data, theta, 1, &height, error));
    *flat = fabs(height - posterior->log_posterior) < 0.01;
    return BC_OK;
}

bc_status bc_has_flat_direction(const bc_data *data, const bc_laplace *posterior, bool *flat,
                                bc_error *error) {
    size_t d = posterior->dimension;
    *flat = false;
    if (posterior->proper) {
        return runs_away(data, posterior, flat, error);
    }
    if (posterior->transport || d > MOST_CLIMBED_DIMENSION) {
        return BC_OK;
    }
    BC_SCRATCH(scratch);
    double *thetas = BC_NEW(&scratch, double, (2 * d * d)),
           *heights = BC_NEW(&scratch, double, 2 * d);
    BC_TRY(bc_arena_status(&scratch, error));
    for (size_t s = 0; s < 2 * d; s++) {
        thetas[s * d + s / 2] = s % 2 ? flat_distance : -flat_distance;
        bc_laplace_point(posterior, thetas + s * d, thetas + s * d);
    }
    BC_TRY(bc_log_posteriors(data, thetas, 2 * d, heights, error));
    for (size_t s = 0; s < 2 * d; s++) {
        *flat |= fabs(heights[s] - posterior->log_posterior) < 0.1;
    }
    return BC_OK;
}
