/* y ~ Normal(η, σ²), with φ = log σ. */
#include "core/model/families/design_algebra.h"
#include "core/model/families/regression.h"
#include "core/model/special.h"

#include <float.h>
#include <lapacke.h>
#include <string.h>

enum { START_ROUNDS = 3 };

BC_KERNEL static void values(const bc_outcomes *outcomes, size_t draws, double *eta) {
    const double *y = outcomes->y;
    size_t count = outcomes->count;
    for (size_t s = 0; s < draws; s++, eta += count) {
        double log_sigma = outcomes->log_dispersions[s * outcomes->stride];
        double half_precision = exp(-2 * log_sigma) / 2, peak = -log_sigma - BC_LOG_2PI / 2;
#pragma omp simd
        for (size_t i = 0; i < count; i++) {
            double residual = y[i] - eta[i];
            eta[i] = peak - half_precision * residual * residual;
        }
    }
}

BC_KERNEL static void add_sums(const bc_outcomes *outcomes, size_t draws, const double *eta,
                               double *sums) {
    const double *y = outcomes->y, *w = outcomes->weights;
    size_t count = outcomes->count;
    double weight = 0;
#pragma omp simd reduction(+ : weight)
    for (size_t i = 0; i < count; i++) {
        weight += w[i];
    }
    for (size_t s = 0; s < draws; s++, eta += count) {
        double log_sigma = outcomes->log_dispersions[s * outcomes->stride], squares = 0;
#pragma omp simd reduction(+ : squares)
        for (size_t i = 0; i < count; i++) {
            double residual = y[i] - eta[i];
            squares += w[i] * residual * residual;
        }
        sums[s] -= weight * (log_sigma + BC_LOG_2PI / 2) + squares * exp(-2 * log_sigma) / 2;
    }
}

BC_KERNEL static void derivatives(const bc_outcomes *outcomes, const double *eta, bool second_order,
                                  bc_row_derivatives *out) {
    (void)second_order;
    const double *y = outcomes->y;
    size_t count = outcomes->count;
    double log_sigma = outcomes->log_dispersions[0], precision = exp(-2 * log_sigma);
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        double residual = y[i] - eta[i], slope = precision * residual, square = slope * residual;
        out->value[i] = -log_sigma - BC_LOG_2PI / 2 - square / 2;
        out->slope[i] = slope;
        out->bend[i] = precision;
        out->dispersion_slope[i] = square - 1;
        out->cross_bend[i] = 2 * slope;
        out->dispersion_bend[i] = 2 * square;
    }
}

static bc_status layout(bc_model *model, bc_arena *arena, bc_error *error) {
    static const bc_distribution normal = {"sigma", values, add_sums, derivatives};
    return bc_regression_layout(model, &normal, arena, error);
}

/* Sets `moment` to Xᵀ W r for the residuals r at θ, and gives rᵀ W r. */
static double residual_sums(const bc_model *model, const bc_rows *sample, const double *theta,
                            double *moment) {
    double squares = 0, residual[BC_CHUNK_ROWS];
    memset(moment, 0, model->term_count * sizeof *moment);
    for (size_t first = 0; first < sample->count; first += BC_CHUNK_ROWS) {
        bc_rows chunk = bc_rows_slice(sample, first, BC_CHUNK_ROWS);
        const double *y = bc_rows_column(&chunk, model->response_at);
        bc_linear_predictors(model, &chunk, theta, 1, residual);
        for (size_t i = 0; i < chunk.count; i++) {
            double own = y[i] - residual[i];
            residual[i] = chunk.weights[i] * own;
            squares += residual[i] * own;
        }
        bc_design_add_transposed(&chunk, model->term_count, residual, moment);
    }
    return squares;
}

/* Far from the fit, the posterior is not concave in (β, φ), and Newton's method gains at most 1/2
 * in φ a step. So alternate ridge regression given σ with σ given the residuals. */
static bc_status start(const bc_model *model, const bc_rows *sample, bc_random *random,
                       const bc_runtime *runtime, double *theta, bc_error *error) {
    (void)random;
    size_t terms = model->term_count;
    BC_SCRATCH(scratch);
    double *gram = BC_NEW(&scratch, double, (terms * terms));
    double *factor = BC_RESERVE(&scratch, double, (terms * terms));
    double *step = BC_RESERVE(&scratch, double, terms);
    double *work = BC_RESERVE(&scratch, double, bc_design_gram_work(terms));
    BC_TRY(bc_arena_status(&scratch, error));
    for (size_t first = 0; first < sample->count; first += BC_CHUNK_ROWS) {
        BC_TRY(bc_checkpoint(runtime, error));
        bc_rows chunk = bc_rows_slice(sample, first, BC_CHUNK_ROWS);
        bc_design_add_gram(&chunk, terms, chunk.weights, gram, terms, work);
    }

    memset(theta, 0, model->dimension * sizeof *theta);
    double weight = bc_rows_total_weight(sample), variance = 1;
    residual_sums(model, sample, theta, step);
    for (int round = 0; round < START_ROUNDS && weight > terms; round++) {
        BC_TRY(bc_checkpoint(runtime, error));
        memcpy(factor, gram, terms * terms * sizeof *gram);
        for (size_t j = 0; j < terms; j++) {
            double ridge = variance / pow(model->parameters[j].prior_sd, 2);
            /* The relative part keeps collinear terms solvable when σ is tiny. */
            factor[j * terms + j] += ridge + 1e-11 * gram[j * terms + j];
            step[j] -= ridge * theta[j];
        }
        if (LAPACKE_dposv_work(LAPACK_COL_MAJOR, 'U', terms, 1, factor, terms, step, terms) != 0) {
            break;
        }
        for (size_t j = 0; j < terms; j++) {
            theta[j] += step[j];
        }
        variance = residual_sums(model, sample, theta, step) / weight + DBL_EPSILON * DBL_EPSILON;
    }
    theta[terms] = log(variance) / 2;
    return BC_OK;
}

static void predict_mean(const bc_model *model, const bc_rows *rows, const double *theta,
                         double *mean, double *work) {
    bc_linear_predictors(model, rows, theta, 1, work);
    for (size_t i = 0; i < rows->count; i++) {
        mean[i] = model->response_center + model->response_scale * work[i];
    }
}

static double noise_sd(const bc_model *model, const double *theta) {
    return model->response_scale * exp(theta[model->term_count]);
}

static double simulate(const bc_model *model, const bc_rows *rows, size_t index,
                       const double *theta, double mean, bc_random *random) {
    (void)rows, (void)index;
    return mean + noise_sd(model, theta) * bc_random_normal(random);
}

const bc_family bc_linear_family = {
    .name = "linear",
    .response = BC_RESPONSE_REAL,
    BC_REGRESSION_ENTRIES,
    .layout = layout,
    .start = start,
    .predict_mean = predict_mean,
    .simulate = simulate,
    .noise_sd = noise_sd,
};
