/* Greedy k-means++ (Arthur and Vassilvitskii 2007) picks the means, k-means moves them, and EM fits
 * the rest. Distances are in standard deviations, so the columns' units do not matter. */
#include "core/base/products.h"
#include "core/model/families/mixture_components.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

enum { K_MEANS_STEPS = 8, MAX_EM_STEPS = 300 };
/* EM stops when a step gains less than this for each unit of weight. */
#define EM_TOLERANCE 1e-6
/* In standard deviations of a column: the least width of a component. k-means is EM with every
 * component this narrow. */
#define LEAST_WIDTH 1e-3

typedef struct {
    const bc_model *model;
    const bc_rows *sample;
    const bc_runtime *runtime;
    double *theta;
    double *spread;  /* each column's standard deviation, as it is in the rows */
    double *moments; /* of each component */
    double *factor, *covariance, *shift; /* room for one component's update */
    double *work;
} fit;

static size_t draw_row(const bc_rows *sample, const double *distances, double total,
                       bc_random *random) {
    double left = total * bc_random_uniform(random);
    size_t row = 0;
    while (row + 1 < sample->count && (left -= sample->weights[row] * distances[row]) > 0) {
        row++;
    }
    return row;
}

/* out[i] = the lesser of nearest[i] and the squared distance to row `center`. Gives Σ w out. */
static double distances_with(const fit *own, size_t center, const double *nearest, double *out) {
    size_t count = own->sample->count;
    memset(out, 0, count * sizeof *out);
    for (size_t a = 0; a < own->model->term_count; a++) {
        const double *x = bc_rows_column(own->sample, a);
        double unit = 1 / own->spread[a];
        for (size_t i = 0; i < count; i++) {
            double gap = (x[i] - x[center]) * unit;
            out[i] += gap * gap;
        }
    }
    for (size_t i = 0; nearest && i < count; i++) {
        out[i] = nearest[i] < out[i] ? nearest[i] : out[i];
    }
    return bc_dot(own->sample->weights, out, count);
}

static bc_status pick_means(const fit *own, bc_random *random, bc_error *error) {
    const bc_rows *sample = own->sample;
    size_t count = sample->count, d = own->model->term_count;
    size_t components = own->model->spec->components, candidates = 2 + log(components);
    BC_SCRATCH(scratch);
    double *nearest = BC_RESERVE(&scratch, double, count);
    double *trial = BC_RESERVE(&scratch, double, count);
    BC_TRY(bc_arena_status(&scratch, error));
    for (size_t i = 0; i < count; i++) {
        nearest[i] = 1;
    }
    double total = bc_rows_total_weight(sample);
    for (size_t k = 0; k < components; k++) {
        size_t best = draw_row(sample, nearest, total, random);
        double least = k > 0 ? distances_with(own, best, nearest, trial) : 0;
        for (size_t c = 1; k > 0 && c < candidates; c++) {
            BC_TRY(bc_checkpoint(own->runtime, error));
            size_t row = draw_row(sample, nearest, total, random);
            double left = distances_with(own, row, nearest, trial);
            if (left < least) {
                least = left;
                best = row;
            }
        }
        total = distances_with(own, best, k > 0 ? nearest : NULL, trial);
        memcpy(nearest, trial, count * sizeof *trial);
        double *component = own->theta + bc_component_at(own->model, k);
        for (size_t a = 0; a < d; a++) {
            component[a] = bc_rows_column(sample, a)[best];
            component[bc_factor_at(d, a, a)] = log(LEAST_WIDTH * own->spread[a]);
        }
    }
    return BC_OK;
}

static double *moments_of(const fit *own, size_t k) {
    size_t width = own->model->term_count + 1;
    return own->moments + k * width * width;
}

static bc_status expect(const fit *own, double *log_likelihood, bc_error *error) {
    size_t components = own->model->spec->components;
    memset(own->moments, 0, (moments_of(own, components) - own->moments) * sizeof(double));
    *log_likelihood = 0;
    for (size_t first = 0; first < own->sample->count; first += BC_CHUNK_ROWS) {
        BC_TRY(bc_checkpoint(own->runtime, error));
        bc_rows rows = bc_rows_slice(own->sample, first, BC_CHUNK_ROWS);
        bc_mixture_chunk chunk =
            bc_mixture_evaluate(own->model, &rows, own->theta, true, own->work);
        *log_likelihood += bc_dot(rows.weights, chunk.log_density, rows.count);
        for (size_t k = 0; k < components; k++) {
            bc_add_component_moments(&chunk, k, rows.weights, moments_of(own, k));
        }
    }
    return BC_OK;
}

/* Sets the component's L from L Cov(z) Lᵀ, kept from collapsing onto a few rows. */
static void update_factor(const fit *own, const double *moments, double *component) {
    size_t d = own->model->term_count;
    double *covariance = own->covariance;
    for (size_t a = 0; a < d; a++) {
        for (size_t b = 0; b <= a; b++) {
            covariance[a * d + b] = covariance[b * d + a] =
                moments[(a + 1) * (d + 1) + b + 1] / moments[0] - own->shift[a] * own->shift[b];
        }
    }
    cblas_dtrmm(CblasRowMajor, CblasLeft, CblasLower, CblasNoTrans, CblasNonUnit, d, d, 1,
                own->factor, d, covariance, d);
    cblas_dtrmm(CblasRowMajor, CblasRight, CblasLower, CblasTrans, CblasNonUnit, d, d, 1,
                own->factor, d, covariance, d);
    for (size_t a = 0; a < d; a++) {
        covariance[a * d + a] += pow(LEAST_WIDTH * own->spread[a], 2);
    }
    if (LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'U', d, covariance, d) != 0) {
        return;
    }
    for (size_t a = 0; a < d; a++) {
        memcpy(component + bc_factor_at(d, a, 0), covariance + a * d, a * sizeof *component);
        component[bc_factor_at(d, a, a)] = log(covariance[a * d + a]);
    }
}

static void maximise(const fit *own, bool means_only) {
    size_t d = own->model->term_count;
    for (size_t k = 0; k < own->model->spec->components; k++) {
        const double *moments = moments_of(own, k);
        double *component = own->theta + bc_component_at(own->model, k);
        if (!means_only && k > 0) {
            own->theta[k - 1] = log((moments[0] + 0.5) / (own->moments[0] + 0.5));
        }
        if (!(moments[0] > 0)) {
            continue;
        }
        bc_component_factor(d, component, own->factor);
        for (size_t a = 0; a < d; a++) {
            own->shift[a] = moments[(a + 1) * (d + 1)] / moments[0];
            component[a] += bc_dot(own->factor + a * d, own->shift, a + 1);
        }
        if (!means_only) {
            update_factor(own, moments, component);
        }
    }
}

static bool comes_before(const double *mean, const double *other, size_t columns) {
    size_t a = 0;
    while (a + 1 < columns && mean[a] == other[a]) {
        a++;
    }
    return mean[a] < other[a];
}

static void sort_components(const bc_model *model, double *theta, double *logits) {
    size_t components = model->spec->components, d = model->term_count;
    logits[0] = 0;
    memcpy(logits + 1, theta, (components - 1) * sizeof *theta);
    for (size_t k = 0; k < components; k++) {
        double *first = theta + bc_component_at(model, k);
        for (size_t l = k + 1; l < components; l++) {
            double *other = theta + bc_component_at(model, l);
            if (comes_before(other, first, d)) {
                cblas_dswap(bc_component_size(d), first, 1, other, 1);
                cblas_dswap(1, logits + k, 1, logits + l, 1);
            }
        }
    }
    for (size_t k = 1; k < components; k++) {
        theta[k - 1] = logits[k] - logits[0];
    }
}

bc_status bc_mixture_start(const bc_model *model, const bc_rows *sample, bc_random *random,
                           const bc_runtime *runtime, double *theta, bc_error *error) {
    size_t d = model->term_count, square = (d + 1) * (d + 1);
    memset(theta, 0, model->dimension * sizeof *theta);
    if (sample->count == 0) {
        return BC_OK;
    }
    BC_SCRATCH(scratch);
    fit own = {.model = model,
               .sample = sample,
               .runtime = runtime,
               .theta = theta,
               .spread = BC_NEW(&scratch, double, d),
               .moments = BC_NEW(&scratch, double, (model->spec->components * square)),
               .factor = BC_NEW(&scratch, double, square),
               .covariance = BC_NEW(&scratch, double, square),
               .shift = BC_NEW(&scratch, double, d),
               .work = BC_RESERVE(&scratch, double, model->work_size)};
    BC_TRY(bc_arena_status(&scratch, error));
    for (size_t a = 0; a < d; a++) {
        const bc_term *term = &model->terms[a];
        own.spread[a] = term->sd > 0 ? term->sd / term->scale : 1;
    }
    BC_TRY(pick_means(&own, random, error));

    double least_gain = EM_TOLERANCE * bc_rows_total_weight(sample), before = -INFINITY, now;
    for (int step = -K_MEANS_STEPS; step < MAX_EM_STEPS; step++) {
        BC_TRY(expect(&own, &now, error));
        maximise(&own, step < 0);
        if (step > 1 && now - before < least_gain) {
            break;
        }
        before = now;
    }
    sort_components(model, theta, own.work);
    return BC_OK;
}
