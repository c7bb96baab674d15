/* Finding the mode. */
#include "core/infer/laplace.h"

#include "core/model/tiles.h"

#include <cblas.h>
#include <math.h>
#include <string.h>

enum { LEAST_SUBSAMPLE = 16384, SUBSAMPLE_PER_PARAMETER = 40, MULTIMODAL_STARTS = 10 };
enum { WIDE_ROW = 128, WIDE_STEPS = 2, COSTLY_VALUES = 2000000, THINNING = 8 };

/* In nats for each parameter, of at least ten. Where passes are long, this much saves one. */
static const double large_table_tolerance = 1e-6;

/* Moves θ to the sample's mode, or leaves it where the posterior is not finite. */
static bc_status climb_sample(const bc_data *sample, double *theta, bc_arena *arena,
                              bc_newton *newton, bc_error *error) {
    size_t d = sample->model->dimension;
    bc_status status = bc_newton_climb(sample, theta, 1e-2, arena, newton, error);
    if (status == BC_ERR_NUMERIC) {
        *newton = (bc_newton){.posterior.value = -INFINITY};
        return BC_OK;
    }
    BC_TRY(status);
    memcpy(theta, newton->theta, d * sizeof *theta);
    cblas_daxpy((int)d, newton->converged && newton->positive, newton->step, 1, theta, 1);
    return BC_OK;
}

static bc_status guess(const bc_data *sample, uint64_t seed, size_t index, double *theta,
                       bc_error *error) {
    bc_random random = bc_random_stream(seed, "laplace start", index);
    return sample->model->family->start(sample->model, sample->rows, &random, sample->runtime,
                                        theta, error);
}

typedef struct {
    const bc_data *sample;
    uint64_t seed;
    double *thetas, scores[MULTIMODAL_STARTS];
} start_search;

/* A mode that is not proper, such as a component collapsed onto one row, ranks below all that are.
 */
static bc_status try_start(void *context, size_t index, bc_error *error) {
    start_search *search = context;
    bc_runtime alone = bc_runtime_inline(search->sample->runtime);
    bc_data sample = *search->sample;
    sample.runtime = &alone;
    double *theta = search->thetas + index * sample.model->dimension;
    BC_SCRATCH(scratch);
    bc_newton newton;
    BC_TRY(guess(&sample, search->seed, index, theta, error));
    BC_TRY(climb_sample(&sample, theta, &scratch, &newton, error));
    bool proper = newton.converged && newton.positive;
    search->scores[index] = proper ? newton.posterior.value : fmin(newton.posterior.value, -1e300);
    return BC_OK;
}

static bc_status best_of_starts(const bc_data *sample, uint64_t seed, double *theta,
                                bc_error *error) {
    size_t d = sample->model->dimension, best = 0;
    BC_SCRATCH(scratch);
    start_search search = {sample, seed, .thetas = BC_NEW(&scratch, double, MULTIMODAL_STARTS *d)};
    BC_TRY(bc_arena_status(&scratch, error));
    BC_TRY(bc_for_each(sample->runtime, MULTIMODAL_STARTS, try_start, &search, error));
    for (size_t i = 1; i < MULTIMODAL_STARTS; i++) {
        best = search.scores[i] > search.scores[best] ? i : best;
    }
    memcpy(theta, search.thetas + best * d, d * sizeof *theta);
    return BC_OK;
}

static size_t subsample_size(const bc_model *model) {
    size_t fixed = model->dimension - model->effect_count;
    return bc_max(LEAST_SUBSAMPLE, SUBSAMPLE_PER_PARAMETER * bc_min(fixed, BC_MAX_PARAMETERS));
}

static bool is_large(const bc_data *data) {
    return (size_t)bc_data_count(data) > 3 * subsample_size(data->model);
}

/* Climbs the sample, and goes on by gradients of more rows, for which its curvature serves. A
 * sample that lacks some rare kind of row shows by a step far longer than its own noise. */
static bc_status approach_mode(const bc_data *data, const bc_data *sample, double *theta,
                               bc_error *error) {
    const bc_model *model = data->model;
    BC_SCRATCH(scratch);
    bc_newton at;
    BC_TRY(climb_sample(sample, theta, &scratch, &at, error));
    if (!at.positive || !model->family->concave) {
        return BC_OK;
    }
    size_t d = model->dimension;
    double *next = BC_COPY(&scratch, double, theta, d), value, decrement;
    BC_TRY(bc_arena_status(&scratch, error));
    double scale = (double)bc_data_count(data) / (double)bc_data_count(sample);
    double most = 3 * (double)d * scale;
    /* The mode of an eighth of the rows is three standard deviations off, which is near enough. */
    bc_data more = *data;
    more.thinning = scale > 4 * THINNING ? THINNING : 1;
    for (size_t step = 0; step < (model->width < WIDE_ROW ? 1 : WIDE_STEPS); step++) {
        BC_TRY(bc_newton_step_with(&more, &at.factor, next, &value, &decrement, error));
        if (!(decrement < most)) {
            break;
        }
        most = decrement / 2;
        memcpy(theta, next, d * sizeof *theta);
    }
    return BC_OK;
}

static bc_status find_start(const bc_data *data, uint64_t seed, bool climb, double *theta,
                            bc_error *error) {
    BC_SCRATCH(scratch);
    bc_rows rows;
    bc_random random = bc_random_stream(seed, "laplace subsample", 0);
    BC_TRY(bc_data_sample(data, subsample_size(data->model), &random, &scratch, &rows, error));
    bc_data sample = bc_data_of_rows(data, &rows);
    if (data->model->family->multimodal) {
        return best_of_starts(&sample, seed, theta, error);
    }
    BC_TRY(guess(&sample, seed, 0, theta, error));
    return climb ? approach_mode(data, &sample, theta, error) : BC_OK;
}

static bc_status climb_from_nothing(const bc_data *data, uint64_t seed, bc_arena *arena,
                                    bc_newton *newton, bc_error *error) {
    size_t d = data->model->dimension;
    double *start = BC_NEW(arena, double, d),
           tolerance = large_table_tolerance * (double)bc_max(d, 10);
    BC_TRY(bc_arena_status(arena, error));
    if (is_large(data)) {
        /* With few of its rows for each parameter, a subsample's mode is worse than no guess. */
        BC_TRY(find_start(data, seed, d <= BC_MAX_PARAMETERS, start, error));
        bc_status status = bc_newton_climb(data, start, tolerance, arena, newton, error);
        /* At the subsample's mode, a row outside it may overflow. Or its exponential may be so
         * large that the steps, which each take 1 from its predictor, run out. */
        bool stuck = status == BC_OK && !newton->converged && data->model->family->concave;
        if (status != BC_ERR_NUMERIC && !stuck) {
            return status;
        }
    }
    BC_TRY(find_start(data, seed, false, start, error));
    bool costly = data->model->family->concave && (size_t)bc_data_count(data) * d > COSTLY_VALUES;
    return bc_newton_climb(data, start, costly ? tolerance : 0, arena, newton, error);
}

static bc_status climb(const bc_data *data, const double *start, uint64_t seed, bc_arena *arena,
                       bc_newton *newton, bc_marginal *marginal, bc_error *error) {
    *marginal = (bc_marginal){0};
    if (data->model->group_count == 0) {
        return start ? bc_newton_climb(data, start, 0, arena, newton, error)
                     : climb_from_nothing(data, seed, arena, newton, error);
    }
    BC_SCRATCH(scratch);
    double *own_start = BC_NEW(&scratch, double, data->model->dimension);
    BC_TRY(bc_arena_status(&scratch, error));
    if (!start) {
        BC_TRY(find_start(data, seed, false, own_start, error));
    }
    return bc_marginal_climb(data, start ? start : own_start, arena, newton, marginal, error);
}

bc_status bc_laplace_fit(const bc_data *data, const double *start, uint64_t seed, bc_arena *arena,
                         bc_laplace *laplace, bc_error *error) {
    size_t d = data->model->dimension;
    bc_newton newton;
    bc_marginal marginal;
    BC_TRY(climb(data, start, seed, arena, &newton, &marginal, error));
    *laplace = (bc_laplace){.dimension = d,
                            .mode = BC_COPY(arena, double, newton.theta, d),
                            .factor = newton.factor,
                            .marginal = marginal,
                            .log_posterior = newton.posterior.value,
                            .likelihood = newton.likelihood,
                            .expanded_at = newton.theta,
                            .proper = newton.converged && newton.positive,
                            .lacks_digits = newton.lacks_digits};
    BC_TRY(bc_arena_status(arena, error));
    if (laplace->proper) {
        cblas_daxpy((int)d, 1, newton.step, 1, laplace->mode, 1);
        laplace->log_posterior += newton.decrement / 2;
    }
    return data->model->pivots ? bc_transport_of(data->model, laplace->mode, &laplace->factor,
                                                 &marginal, arena, &laplace->transport, error)
                               : BC_OK;
}

/* A step holds two likelihoods, two posteriors, their factors and the prior. A sparse entry takes
 * twice the room, and is copied as it is sorted. */
size_t bc_laplace_memory(const bc_model *model) {
    size_t rows = (size_t)model->rows_used, sample_rows = bc_min(rows, 2 * subsample_size(model));
    size_t matrices = model->pivots ? 20 * bc_curvature_entries(model, rows) +
                                          3 * bc_tiles_factor_entries(model) + 60 * model->dimension
                                    : 10 * model->curvature_size;
    return sizeof(double) * (matrices + sample_rows * (model->width + 2) + model->work_size);
}
