/* The stages of a fit: a sample gives the prior and the first clusters, a search on the sample or a
 * coreset does most of the work cheaply, and a search on all rows has the last word. */
#include "core/cluster/dpmm.h"

#include "core/cluster/cells.h"
#include "core/cluster/proposal.h"
#include "core/cluster/scales.h"
#include "core/cluster/search.h"

#include <math.h>
#include <string.h>

enum { MOST_FIRST_CLUSTERS = 32, MOST_WARM_UP_ITERATIONS = 200 };

/* The prior's variance stays near a cell's, or repeated rows would pull it to zero. */
static const double LEAST_VARIANCE_DIVISOR = 100;

bc_dpmm_settings bc_dpmm_defaults(void) {
    return (bc_dpmm_settings){.covariance = BC_COVARIANCE_FULL,
                              .truncation = 50,
                              .batch_size = 1000,
                              .kappa = 0.8,
                              .max_iterations = 500,
                              .tolerance = 1e-4,
                              .moves = true,
                              .alpha_shape = 1,
                              .alpha_rate = 1};
}

size_t bc_dpmm_memory(const bc_data *data, const bc_dpmm_settings *settings) {
    size_t d = data->model->width, clusters = settings->truncation;
    size_t count = (size_t)bc_data_count(data), threads = bc_runtime_threads(data->runtime);
    size_t records = clusters * bc_record_size((bc_shape){settings->covariance, d});
    size_t members = bc_proposal_rows(d, clusters);
    size_t rows = 3 * bc_min(bc_sample_rows(d), count) + 3 * bc_min(settings->coreset_size, count) +
                  (3 * clusters + 2 * threads) * members;
    size_t block = 3 * records + BC_CHUNK_ROWS * (2 * clusters + 4 * d + 16);
    size_t joined_blocks = (size_t)1 << 20;
    return (rows * (d + 2) + 28 * records + threads * block + joined_blocks) * sizeof(double);
}

/* What all searches share. */
typedef struct {
    const bc_data *data;
    bc_data sample;
    bc_rows rows; /* the sample's */
    bc_scales scales;
    bc_kernels cells;
    double *within; /* the variance of a cell */
    bc_arena *arena;
} groundwork;

/* Rows that stand for more rows would invent clusters, so they get their effective sample size. */
static void scale_to_effective_size(bc_rows *rows) {
    double total = bc_rows_total_weight(rows), squares = 0;
    for (size_t i = 0; i < rows->count; i++) {
        squares += rows->weights[i] / total * rows->weights[i];
    }
    for (size_t i = 0; i < rows->count; i++) {
        rows->weights[i] /= fmax(squares, 1);
    }
}

static bc_status lay_groundwork(groundwork *ground, uint64_t seed, bc_error *error) {
    const bc_data *data = ground->data;
    size_t d = data->model->width;
    bc_random random = bc_random_stream(seed, "cluster sample", 0);
    BC_TRY(bc_data_sample(data, bc_sample_rows(d), &random, ground->arena, &ground->rows, error));
    if (ground->rows.count < (size_t)bc_data_count(data)) {
        scale_to_effective_size(&ground->rows);
    }
    ground->sample = bc_data_of_rows(data, &ground->rows);
    ground->within = BC_NEW(ground->arena, double, d);
    BC_TRY(bc_scales_measure(&ground->sample, ground->arena, &ground->scales, error));

    double n = fmax(ground->rows.count, bc_rows_total_weight(&ground->rows));
    size_t count = (size_t)fmax(fmin(fmin(sqrt(2 * n), n / 2), MOST_FIRST_CLUSTERS), 1);
    random = bc_random_stream(seed, "cluster cells", 0);
    BC_TRY(bc_cells_find(&ground->sample, ground->scales.spreads, count, &random, ground->arena,
                         &ground->cells, error));
    return bc_scales_within(&ground->sample, &ground->scales, &ground->cells, ground->within,
                            error);
}

/* The prior that a search starts with, and how far it may learn what the settings leave out. */
static bc_status set_prior(const groundwork *ground, const bc_dpmm_settings *settings,
                           bc_cluster_prior *prior, bc_prior_freedom *freedom, bc_error *error) {
    size_t d = ground->rows.width;
    bc_shape shape = {settings->covariance, d};
    bool fixed = shape.covariance == BC_COVARIANCE_FIXED;
    double order = bc_wishart_order(shape), looseness = 0;
    double *least_variance = BC_NEW(ground->arena, double, d);
    *prior = bc_cluster_prior_new(shape, ground->arena);
    BC_TRY(bc_arena_status(ground->arena, error));
    prior->truncation = settings->truncation;
    prior->alpha_shape = settings->alpha_shape;
    prior->alpha_rate = settings->alpha_rate;
    prior->degrees = fixed ? 0 : settings->degrees > 0 ? settings->degrees : order + 2;
    for (size_t j = 0; j < d; j++) {
        const bc_scales *scales = &ground->scales;
        double step = (settings->resolution ? settings->resolution : scales->resolutions)[j];
        double variance =
            settings->variance ? settings->variance[j] : ground->within[j] + step * step / 12;
        double spread = fixed ? ground->data->model->terms[j].sd : scales->spreads[j];
        double between = settings->prior_variance
                             ? settings->prior_variance[j]
                             : fmax(spread * spread, variance / BC_MOST_STRENGTH);
        prior->mean[j] = (settings->prior_mean ? settings->prior_mean : scales->medians)[j];
        prior->resolution[j] = fixed ? 0 : step;
        prior->variance[j] = variance;
        prior->strength[j] = variance / between;
        looseness += between / variance / d;
        least_variance[j] = variance / LEAST_VARIANCE_DIVISOR;
    }
    bool tied = shape.covariance == BC_COVARIANCE_FULL || (!fixed && !settings->prior_variance);
    for (size_t j = 0; tied && j < d; j++) {
        prior->strength[j] = 1 / looseness;
    }
    *freedom = (bc_prior_freedom){0};
    if (!fixed && settings->moves) {
        freedom->least_variance = settings->variance ? NULL : least_variance;
        freedom->least_strength = settings->prior_variance ? 0 : 1e-8 / looseness;
        /* Worth at most a third of a row for each entry of the covariance. */
        freedom->most_degrees = settings->degrees > 0 ? 0 : order + 2 + order * order / 6;
    }
    return BC_OK;
}

/* A cluster for each of at most `count` cells. Plain SVI can add none later, so it gets the whole
 * truncation. */
static bc_status first_clusters(const groundwork *ground, const bc_search *search, size_t count,
                                bc_error *error) {
    const bc_dpmm_settings *settings = search->settings;
    bc_mixture *mixture = search->mixture;
    BC_SCRATCH(scratch);
    bc_kernels cells = ground->cells;
    if (count != cells.count) {
        bc_random random = bc_random_stream(settings->seed, "cluster cells", 1);
        BC_TRY(bc_cells_find(&ground->sample, ground->scales.spreads, count, &random, &scratch,
                             &cells, error));
    }
    double *totals;
    BC_TRY(bc_cells_measure(search->data, &cells, settings->covariance, &scratch, &totals, error));
    mixture->count = cells.count;
    BC_TRY(bc_mixture_absorb(mixture, totals, search->data->runtime, error));
    bc_mixture_sort(mixture);
    for (; !settings->moves && mixture->count < count; mixture->count++) {
        double *empty = bc_mixture_moments(mixture, mixture->count);
        memset(empty, 0, bc_record_size(mixture->prior.shape) * sizeof *empty);
        memcpy(empty + 1, mixture->prior.mean, cells.shape.dimension * sizeof *empty);
    }
    return bc_mixture_optimise(mixture, search->data->runtime, error);
}

static bc_status search_from(const groundwork *ground, bc_search *search, size_t count,
                             bc_error *error) {
    BC_TRY(first_clusters(ground, search, count, error));
    if (!search->settings->moves) {
        return bc_search_plain(search, error);
    }
    BC_TRY(bc_svi_epoch(search, error));
    return bc_search_with_moves(search, error);
}

/* With moves, the better of two searches. From many clusters, a search can stall with one cluster
 * cut into slices. From one, it can stall where no single split pays. */
static bc_status search_afresh(const groundwork *ground, bc_search *search, bc_error *error) {
    size_t truncation = search->settings->truncation,
           many = bc_min(ground->cells.count, truncation);
    if (!search->settings->moves || many == 1) {
        return search_from(ground, search, search->settings->moves ? 1 : truncation, error);
    }
    BC_SCRATCH(scratch);
    bc_mixture *kept = search->mixture, grown;
    BC_TRY(bc_mixture_new(&kept->prior, truncation, &scratch, &grown, error));
    bc_search other = *search;
    other.mixture = &grown;
    other.progress_from = search->progress_to = (search->progress_from + search->progress_to) / 2;
    BC_TRY(search_from(ground, search, many, error));
    bc_status status = search_from(ground, &other, 1, error);
    if (status == BC_OK && grown.elbo > kept->elbo + bc_search_noise(search)) {
        bc_mixture_copy(kept, &grown);
        bc_buffer_free(&search->trace);
        *search = other;
        search->mixture = kept;
    } else {
        bc_buffer_free(&other.trace);
    }
    return status;
}

/* The same on fewer rows, whose ELBO is of no interest afterwards. */
static bc_status warm_up(const groundwork *ground, const bc_data *few, bc_search search,
                         bc_error *error) {
    bc_dpmm_settings settings = *search.settings;
    settings.max_iterations = MOST_WARM_UP_ITERATIONS;
    settings.tolerance = fmax(settings.tolerance, 1e-4);
    search.settings = &settings;
    search.data = few;
    search.random = bc_random_stream(settings.seed, "cluster warm-up", 0);
    bc_status status = search_afresh(ground, &search, error);
    bc_buffer_free(&search.trace);
    return status;
}

static bc_status new_search(const groundwork *ground, const bc_dpmm_settings *settings,
                            bc_arena *arena, bc_mixture *mixture, bc_search *search,
                            bc_error *error) {
    *search = (bc_search){.data = ground->data,
                          .settings = settings,
                          .mixture = mixture,
                          .random = bc_random_stream(settings->seed, "cluster search", 0)};
    bc_cluster_prior prior;
    BC_TRY(set_prior(ground, settings, &prior, &search->freedom, error));
    return bc_mixture_new(&prior, settings->truncation, arena, mixture, error);
}

/* For a fit that cannot learn the variance as it goes: that of a diagonal fit to the sample. */
static bc_status pilot_variance(const groundwork *ground, bc_dpmm_settings *settings,
                                bc_error *error) {
    bc_dpmm_settings pilot = bc_dpmm_defaults();
    pilot.covariance = BC_COVARIANCE_DIAGONAL;
    pilot.seed = settings->seed;
    pilot.resolution = settings->resolution;
    pilot.batch_size = SIZE_MAX;
    BC_SCRATCH(scratch);
    bc_mixture mixture;
    bc_search search;
    BC_TRY(new_search(ground, &pilot, &scratch, &mixture, &search, error));
    search.stage = "prior";
    search.progress_to = 0.1;
    BC_TRY(warm_up(ground, &ground->sample, search, error));

    size_t d = ground->rows.width;
    double *variance = BC_NEW(ground->arena, double, d);
    BC_TRY(bc_arena_status(ground->arena, error));
    /* A weighted geometric mean, on which a cluster of outliers has little effect. */
    bc_kernels kernels = bc_mixture_kernels(&mixture);
    double weight = bc_data_weight(&ground->sample);
    for (size_t j = 0; j < d; j++) {
        variance[j] = 1;
        for (size_t k = 0; k < mixture.count; k++) {
            variance[j] *= pow(bc_kernel_precision(kernels.shape, bc_kernel_at(&kernels, k), j),
                               -mixture.sticks.sizes[k] / weight);
        }
    }
    settings->variance = variance;
    return BC_OK;
}

/* Scales a mixture of fewer rows up to the search's, and goes on from it. */
static bc_status search_on(bc_search *search, double weight_before, bc_error *error) {
    bc_mixture *mixture = search->mixture;
    if (search->settings->moves) {
        return bc_search_with_moves(search, error);
    }
    for (size_t k = 0; k < mixture->count; k++) {
        double *moments = bc_mixture_moments(mixture, k);
        bc_moments_blend(mixture->prior.shape, moments,
                         bc_data_weight(search->data) / weight_before, moments, 0);
    }
    BC_TRY(bc_mixture_optimise(mixture, search->data->runtime, error));
    return bc_search_plain(search, error);
}

static bc_status search_all_rows(const groundwork *ground, bc_search *search, bc_dpmm *fit,
                                 bc_error *error) {
    const bc_data *data = ground->data;
    const bc_dpmm_settings *settings = search->settings;
    size_t count = (size_t)bc_data_count(data);
    bc_rows rows = ground->rows;
    if (settings->coreset_size > 0 && settings->coreset_size < count) {
        bc_progress(data->runtime, "coreset", 0.1);
        bc_rows coreset;
        BC_TRY(bc_cells_coreset(data, &ground->cells, settings->coreset_size, settings->seed,
                                ground->arena, &coreset, error));
        scale_to_effective_size(&coreset);
        fit->coreset_rows = coreset.count;
        rows = coreset.count > 0 ? coreset : rows;
    }
    bc_data few = bc_data_of_rows(data, &rows);
    search->progress_from = 0.1;
    bool warmed = fit->coreset_rows > 0 || (settings->moves && rows.count < count);
    if (warmed) {
        search->stage = "warm_up";
        search->progress_to = 0.4;
        bc_progress(data->runtime, search->stage, search->progress_from);
        BC_TRY(warm_up(ground, &few, *search, error));
        search->progress_from = search->progress_to;
    }
    search->stage = "fit";
    search->progress_to = 0.9;
    bc_progress(data->runtime, search->stage, search->progress_from);
    return warmed ? search_on(search, bc_data_weight(&few), error)
                  : search_afresh(ground, search, error);
}

bc_status bc_dpmm_fit(const bc_data *data, const bc_dpmm_settings *settings, bc_arena *arena,
                      bc_dpmm *fit, bc_error *error) {
    BC_SCRATCH(scratch);
    *fit = (bc_dpmm){0};
    bc_progress(data->runtime, "prior", 0);
    groundwork ground = {.data = data, .arena = &scratch};
    BC_TRY(lay_groundwork(&ground, settings->seed, error));
    if (settings->covariance == BC_COVARIANCE_FULL) {
        BC_TRY(bc_scales_blur_redundant(&ground.sample, &ground.cells, ground.within,
                                        &ground.scales, error));
    }
    bc_dpmm_settings resolved = *settings;
    if (!settings->variance && (settings->covariance == BC_COVARIANCE_FIXED || !settings->moves ||
                                settings->prior_variance)) {
        BC_TRY(pilot_variance(&ground, &resolved, error));
    }
    bc_search search;
    BC_TRY(new_search(&ground, &resolved, arena, &fit->mixture, &search, error));
    bc_status status = search_all_rows(&ground, &search, fit, error);
    BC_SCRATCH_BUFFER(trace);
    trace = search.trace;
    BC_TRY(status);
    BC_TRY(bc_buffer_status(&trace, error));
    fit->trace_count = trace.size / sizeof *fit->trace;
    fit->trace = BC_COPY(arena, bc_elbo_point, trace.bytes, fit->trace_count);
    fit->iterations = search.iterations;
    fit->converged = search.converged;
    return bc_arena_status(arena, error);
}
