#include "core/infer/laplace.h"

#include "core/infer/newton.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

enum { LEAST_SUBSAMPLE = 16384, SUBSAMPLE_PER_PARAMETER = 40, MULTIMODAL_STARTS = 10 };

/* In nats. Where passes are long, this much saves one: a thousandth of the default target KL. */
static const double large_table_tolerance = 1e-5;

typedef struct {
    const bc_data *sample;
    uint64_t seed;
    bool climb; /* go from the family's start to the sample's mode */
    double *thetas, *scores;
} start_search;

/* A mode that is not proper, such as a component collapsed onto one row, ranks below all that are.
 */
static bc_status try_start(void *context, size_t index, bc_error *error) {
    const start_search *search = context;
    const bc_model *model = search->sample->model;
    bc_runtime alone = bc_runtime_inline(search->sample->runtime);
    bc_data sample = *search->sample;
    sample.runtime = &alone;
    double *theta = search->thetas + index * model->dimension;
    bc_random random = bc_random_stream(search->seed, "laplace start", index);
    BC_TRY(model->family->start(model, sample.rows, &random, &alone, theta, error));
    search->scores[index] = -INFINITY;
    if (!search->climb) {
        return BC_OK;
    }
    BC_SCRATCH(scratch);
    bc_newton newton;
    bc_status status = bc_newton_climb(&sample, theta, 1e-2, &scratch, &newton, error);
    if (status == BC_OK) {
        bool proper = newton.converged && newton.positive;
        search->scores[index] = proper ? newton.posterior.value : -1e300;
        memcpy(theta, newton.theta, model->dimension * sizeof *theta);
        cblas_daxpy((int)model->dimension, proper, newton.step, 1, theta, 1);
    }
    return status == BC_ERR_NUMERIC ? BC_OK : status;
}

static size_t subsample_size(const bc_model *model) {
    return bc_max(LEAST_SUBSAMPLE, SUBSAMPLE_PER_PARAMETER * model->dimension);
}

static bool is_large(const bc_data *data) {
    return (size_t)bc_data_count(data) > 3 * subsample_size(data->model);
}

static bc_status find_start(const bc_data *data, uint64_t seed, bool climb, double *theta,
                            bc_error *error) {
    const bc_model *model = data->model;
    size_t starts = model->family->multimodal ? MULTIMODAL_STARTS : 1;
    BC_SCRATCH(scratch);
    bc_rows rows;
    bc_random random = bc_random_stream(seed, "laplace subsample", 0);
    BC_TRY(bc_data_sample(data, subsample_size(model), &random, &scratch, &rows, error));
    bc_data sample = bc_data_of_rows(data, &rows);
    start_search search = {&sample, seed, climb || starts > 1,
                           BC_NEW(&scratch, double, starts * model->dimension),
                           BC_NEW(&scratch, double, starts)};
    BC_TRY(bc_arena_status(&scratch, error));
    BC_TRY(bc_for_each(data->runtime, starts, try_start, &search, error));
    size_t best = 0;
    for (size_t i = 1; i < starts; i++) {
        best = search.scores[i] > search.scores[best] ? i : best;
    }
    memcpy(theta, search.thetas + best * model->dimension, model->dimension * sizeof *theta);
    return BC_OK;
}

static bc_status climb_from_nothing(const bc_data *data, uint64_t seed, bc_arena *arena,
                                    bc_newton *newton, bc_error *error) {
    double *start = BC_NEW(arena, double, data->model->dimension);
    BC_TRY(bc_arena_status(arena, error));
    if (is_large(data)) {
        BC_TRY(find_start(data, seed, true, start, error));
        bc_status status =
            bc_newton_climb(data, start, large_table_tolerance, arena, newton, error);
        /* A row outside the subsample may overflow at the subsample's mode. */
        if (status != BC_ERR_NUMERIC) {
            return status;
        }
    }
    BC_TRY(find_start(data, seed, false, start, error));
    return bc_newton_climb(data, start, 0, arena, newton, error);
}

bc_status bc_laplace_fit(const bc_data *data, const double *start, uint64_t seed, bc_arena *arena,
                         bc_laplace *laplace, bc_error *error) {
    bc_newton newton;
    BC_TRY(start ? bc_newton_climb(data, start, 0, arena, &newton, error)
                 : climb_from_nothing(data, seed, arena, &newton, error));
    int d = (int)newton.dimension;
    bool proper = newton.converged && newton.positive;
    /* L⁻¹ in column-major order is L⁻ᵀ in row-major order. */
    LAPACKE_dtrtri_work(LAPACK_COL_MAJOR, 'L', 'N', d, newton.factor, d);
    *laplace = (bc_laplace){.dimension = newton.dimension,
                            .mode = BC_COPY(arena, double, newton.theta, newton.dimension),
                            .precision = newton.posterior.curvature,
                            .root = newton.factor,
                            .log_posterior = newton.posterior.value,
                            .likelihood = newton.likelihood,
                            .expanded_at = newton.theta,
                            .proper = proper};
    BC_TRY(bc_arena_status(arena, error));
    if (proper) {
        cblas_daxpy(d, 1, newton.step, 1, laplace->mode, 1);
        laplace->log_posterior += newton.decrement / 2;
    }
    return BC_OK;
}

size_t bc_laplace_memory(const bc_model *model) {
    size_t square = model->dimension * model->dimension;
    size_t sample_rows = bc_min((size_t)model->rows_used, 2 * subsample_size(model));
    return sizeof(double) * (8 * square + sample_rows * (model->width + 2) + model->work_size);
}

/* theta = mode + root · theta. */
static void colour(const bc_laplace *laplace, double *theta) {
    int d = (int)laplace->dimension;
    cblas_dtrmv(CblasRowMajor, CblasUpper, CblasNoTrans, CblasNonUnit, d, laplace->root, d, theta,
                1);
    cblas_daxpy(d, 1, laplace->mode, 1, theta, 1);
}

void bc_laplace_point(const bc_laplace *laplace, const double *z, double *theta) {
    memmove(theta, z, laplace->dimension * sizeof *theta);
    colour(laplace, theta);
}

double bc_laplace_distance(const bc_laplace *laplace, const double *theta, double *z) {
    int d = (int)laplace->dimension;
    for (int j = 0; j < d; j++) {
        z[j] = theta[j] - laplace->mode[j];
    }
    cblas_dtrsv(CblasRowMajor, CblasUpper, CblasNoTrans, CblasNonUnit, d, laplace->root, d, z, 1);
    return cblas_ddot(d, z, 1, z, 1);
}

void bc_laplace_draw(const bc_laplace *laplace, bc_random *random, size_t count, double *thetas) {
    for (size_t s = 0; s < count; s++) {
        double *theta = thetas + s * laplace->dimension;
        for (size_t j = 0; j < laplace->dimension; j++) {
            theta[j] = bc_random_normal(random);
        }
        colour(laplace, theta);
    }
}

/* With M = root_to⁻¹ root_from, it is (‖M‖² - dimension + ‖root_to⁻¹ Δmode‖²) / 2 - log det M. */
bc_status bc_laplace_kl(const bc_laplace *from, const bc_laplace *to, double *kl, bc_error *error) {
    size_t d = from->dimension;
    int n = (int)d;
    BC_SCRATCH(scratch);
    double *ratio = BC_COPY(&scratch, double, from->root, d *d), *z = BC_NEW(&scratch, double, d);
    BC_TRY(bc_arena_status(&scratch, error));
    cblas_dtrsm(CblasRowMajor, CblasLeft, CblasUpper, CblasNoTrans, CblasNonUnit, n, n, 1, to->root,
                n, ratio, n);
    *kl = (cblas_ddot(n * n, ratio, 1, ratio, 1) - n + bc_laplace_distance(to, from->mode, z)) / 2;
    for (size_t j = 0; j < d; j++) {
        *kl -= log(ratio[j * d + j]);
    }
    return BC_OK;
}

bc_status bc_laplace_report(const bc_model *model, const bc_laplace *laplace, double *means,
                            double *sds, bc_error *error) {
    const double step = 0.01; /* in standard deviations */
    size_t d = laplace->dimension, count = model->names.count;
    BC_SCRATCH(scratch);
    double *theta = BC_NEW(&scratch, double, d), *sides = BC_NEW(&scratch, double, 2 * count);
    BC_TRY(bc_arena_status(&scratch, error));
    bc_model_report(model, laplace->mode, means);
    memset(sds, 0, count * sizeof *sds);
    for (size_t k = 0; k < d; k++) {
        for (size_t side = 0; side < 2; side++) {
            memcpy(theta, laplace->mode, d * sizeof *theta);
            cblas_daxpy((int)k + 1, side ? step : -step, laplace->root + k, (int)d, theta, 1);
            bc_model_report(model, theta, sides + side * count);
        }
        for (size_t j = 0; j < count; j++) {
            sds[j] = hypot(sds[j], (sides[count + j] - sides[j]) / (2 * step));
        }
    }
    return BC_OK;
}

typedef struct {
    uint64_t dimension, proper;
    double log_posterior, log_likelihood;
} packed_laplace;

void bc_laplace_pack(const bc_laplace *laplace, bc_buffer *packed) {
    size_t vector = laplace->dimension * sizeof(double), matrix = laplace->dimension * vector;
    packed_laplace head = {laplace->dimension, laplace->proper, laplace->log_posterior,
                           laplace->likelihood.value};
    bc_buffer_append(packed, &head, sizeof head);
    bc_buffer_append(packed, laplace->mode, vector);
    bc_buffer_append(packed, laplace->expanded_at, vector);
    bc_buffer_append(packed, laplace->likelihood.gradient, vector);
    bc_buffer_append(packed, laplace->likelihood.curvature, matrix);
    bc_buffer_append(packed, laplace->precision, matrix);
    bc_buffer_append(packed, laplace->root, matrix);
}

bc_status bc_laplace_unpack(bc_reader *packed, bc_arena *arena, bc_laplace *laplace,
                            bc_error *error) {
    const packed_laplace *head = BC_TAKE(packed, packed_laplace, 1);
    BC_TRY(bc_reader_status(packed, error));
    size_t d = head->dimension, square = d * d;
    const double *values = BC_TAKE(packed, double, 3 * (d + square));
    BC_TRY(bc_reader_status(packed, error));
    double *copy = BC_COPY(arena, double, values, 3 * (d + square));
    BC_TRY(bc_arena_status(arena, error));
    *laplace = (bc_laplace){.dimension = d,
                            .mode = copy,
                            .expanded_at = copy + d,
                            .likelihood = {head->log_likelihood, copy + 2 * d, copy + 3 * d},
                            .precision = copy + 3 * d + square,
                            .root = copy + 3 * d + 2 * square,
                            .log_posterior = head->log_posterior,
                            .proper = head->proper != 0};
    return BC_OK;
}
