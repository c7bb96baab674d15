/* Independent normal columns. θ is their means and, unless the variance is given, each log σ. */
#include "core/model/families/layout.h"
#include "core/model/special.h"

#include <string.h>

static bool fits_sigma(const bc_model *model) {
    return model->spec->variance == 0;
}

static bc_status layout(bc_model *model, bc_arena *arena, bc_error *error) {
    size_t columns = model->term_count;
    BC_TRY(bc_allocate_parameters(model, fits_sigma(model) ? 2 * columns : columns,
                                  "Use fewer columns.", arena, error));
    for (size_t j = 0; j < columns; j++) {
        const bc_term *term = &model->terms[j];
        model->parameters[j] = (bc_parameter){
            .prior_sd = model->spec->prior_scale, .shift = term->center, .scale = term->scale};
        bc_strings_add(&model->names, arena, "mean[%s]", term->name);
    }
    for (size_t j = 0; j < columns && fits_sigma(model); j++) {
        model->parameters[columns + j] = bc_dispersion_parameter(model->terms[j].scale);
        bc_strings_add(&model->names, arena, "sigma[%s]", model->terms[j].name);
    }
    return bc_arena_status(arena, error);
}

/* The maximum-likelihood estimate on all rows, which the terms already hold. */
static bc_status start(const bc_model *model, const bc_rows *sample, bc_random *random,
                       const bc_runtime *runtime, double *theta, bc_error *error) {
    (void)sample, (void)random;
    for (size_t j = 0; j < model->term_count; j++) {
        const bc_term *term = &model->terms[j];
        theta[j] = (term->mean - term->center) / term->scale;
        if (fits_sigma(model)) {
            theta[model->term_count + j] = term->sd > 0 ? log(term->sd / term->scale) : 0;
        }
    }
    return bc_checkpoint(runtime, error);
}

typedef struct {
    double mean, precision;
    double peak; /* the log density at the mean */
} normal;

static normal normal_of(const bc_model *model, const double *theta, size_t column) {
    double log_sigma = fits_sigma(model)
                           ? theta[model->term_count + column]
                           : log(sqrt(model->spec->variance) / model->terms[column].scale);
    return (normal){theta[column], exp(-2 * log_sigma), -log_sigma - BC_LOG_2PI / 2};
}

BC_KERNEL static void log_likelihood(const bc_model *model, const bc_rows *rows,
                                     const double *thetas, size_t draws, double *out,
                                     double *work) {
    (void)work;
    size_t count = rows->count;
    memset(out, 0, draws * count * sizeof *out);
    for (size_t s = 0; s < draws; s++, out += count) {
        for (size_t j = 0; j < model->term_count; j++) {
            normal own = normal_of(model, thetas + s * model->dimension, j);
            const double *x = bc_rows_column(rows, j);
#pragma omp simd
            for (size_t i = 0; i < count; i++) {
                out[i] += own.peak - own.precision / 2 * (x[i] - own.mean) * (x[i] - own.mean);
            }
        }
    }
}

/* Σ w, Σ w (x - center) and Σ w (x - center)² */
typedef struct {
    double weight, sum, squares;
} moments;

BC_KERNEL static moments moments_about(const bc_rows *rows, size_t column, double center) {
    const double *x = bc_rows_column(rows, column), *w = rows->weights;
    size_t count = rows->count;
    double weight = 0, sum = 0, squares = 0;
#pragma omp simd reduction(+ : weight, sum, squares)
    for (size_t i = 0; i < count; i++) {
        weight += w[i];
        sum += w[i] * (x[i] - center);
        squares += w[i] * (x[i] - center) * (x[i] - center);
    }
    return (moments){weight, sum, squares};
}

/* Moments about the rows' own mean give every draw's sum, with no cancellation. */
static void add_log_likelihood(const bc_model *model, const bc_rows *rows, const double *thetas,
                               size_t draws, double *sums, double *work) {
    (void)work;
    for (size_t j = 0; j < model->term_count && rows->count > 0; j++) {
        moments raw = moments_about(rows, j, 0);
        double center = raw.sum / raw.weight;
        moments about = moments_about(rows, j, center);
        for (size_t s = 0; s < draws; s++) {
            normal own = normal_of(model, thetas + s * model->dimension, j);
            double gap = center - own.mean;
            double squares = about.squares + gap * (2 * about.sum + gap * about.weight);
            sums[s] += about.weight * own.peak - own.precision * squares / 2;
        }
    }
}

static void add_derivatives(const bc_model *model, const bc_rows *rows, const double *theta,
                            bc_derivatives *sums, double *work) {
    (void)work;
    size_t dimension = model->dimension;
    for (size_t j = 0; j < model->term_count; j++) {
        normal own = normal_of(model, theta, j);
        moments about = moments_about(rows, j, own.mean);
        double slope = own.precision * about.sum, squares = own.precision * about.squares;
        size_t sigma = model->term_count + j;
        sums->value += about.weight * own.peak - squares / 2;
        sums->gradient[j] += slope;
        if (fits_sigma(model)) {
            sums->gradient[sigma] += squares - about.weight;
        }
        if (sums->curvature) {
            sums->curvature[j * dimension + j] += own.precision * about.weight;
        }
        if (sums->curvature && fits_sigma(model)) {
            sums->curvature[sigma * dimension + j] += 2 * slope;
            sums->curvature[sigma * dimension + sigma] += 2 * squares;
        }
    }
}

static void partial(const bc_model *model, const bc_rows *rows, const double *theta,
                    size_t coordinate, double *out, double *work) {
    (void)work;
    size_t column = coordinate % model->term_count;
    normal own = normal_of(model, theta, column);
    const double *x = bc_rows_column(rows, column);
    for (size_t i = 0; i < rows->count; i++) {
        double slope = own.precision * (x[i] - own.mean);
        out[i] = coordinate == column ? slope : slope * (x[i] - own.mean) - 1;
    }
}

const bc_family bc_gaussian_family = {
    .name = "gaussian",
    .concave = true,
    .input = BC_INPUT_COLUMNS,
    .layout = layout,
    .start = start,
    .log_likelihood = log_likelihood,
    .add_log_likelihood = add_log_likelihood,
    .add_derivatives = add_derivatives,
    .partial = partial,
};
