/* y ~ Normal(η, σ²), with φ = log σ. */
#include "core/base/products.h"
#include "core/linalg/factor.h"
#include "core/model/elementary.h"
#include "core/model/evaluate.h"
#include "core/model/families/links.h"
#include "core/model/families/regression.h"
#include "core/model/families/scaled.h"

#include <float.h>

enum { START_ROUNDS = 3 };

/* Each row's log σ and 1 / σ², in the work. */
BC_INLINE void find_noise(const bc_outcomes *outcomes, size_t draw, const double **log_sigma,
                          const double **precision) {
    size_t count = outcomes->count;
    double *phi = bc_eta(outcomes, 1, draw), *inverse = outcomes->work;
    if (bc_varies(outcomes, 1)) {
#pragma omp simd
        for (size_t i = 0; i < count; i++) {
            inverse[i] = bc_exp(-2 * phi[i]);
        }
    } else {
        double shared = phi[0], shared_inverse = exp(-2 * shared);
#pragma omp simd
        for (size_t i = 0; i < count; i++) {
            phi[i] = shared;
            inverse[i] = shared_inverse;
        }
    }
    *log_sigma = phi;
    *precision = inverse;
}

BC_KERNEL static void values(const bc_outcomes *outcomes, double *out) {
    const double *y = outcomes->y, *log_sigma, *precision;
    size_t count = outcomes->count;
    for (size_t s = 0; s < outcomes->draws; s++, out += count) {
        const double *eta = bc_eta(outcomes, 0, s);
        find_noise(outcomes, s, &log_sigma, &precision);
#pragma omp simd
        for (size_t i = 0; i < count; i++) {
            double residual = y[i] - eta[i];
            out[i] = -log_sigma[i] - BC_LOG_2PI / 2 - precision[i] / 2 * residual * residual;
        }
    }
}

BC_KERNEL static void add_sums(const bc_outcomes *outcomes, double *sums) {
    const double *y = outcomes->y, *w = outcomes->weights;
    size_t count = outcomes->count;
    if (bc_varies(outcomes, 1)) {
        values(outcomes, outcomes->eta);
        bc_add_column_dots((bc_columns){outcomes->eta, outcomes->draws, count}, w, count, sums);
        return;
    }
    double weight = bc_sum(w, count);
    for (size_t s = 0; s < outcomes->draws; s++) {
        const double *eta = bc_eta(outcomes, 0, s);
        double log_sigma = *bc_eta(outcomes, 1, s), squares = 0;
#pragma omp simd reduction(+ : squares)
        for (size_t i = 0; i < count; i++) {
            double residual = y[i] - eta[i];
            squares += w[i] * residual * residual;
        }
        sums[s] -= weight * (log_sigma + BC_LOG_2PI / 2) + squares * exp(-2 * log_sigma) / 2;
    }
}

BC_KERNEL static void derivatives(const bc_outcomes *outcomes, const bc_row_derivatives *out) {
    const double *y = outcomes->y, *eta = outcomes->eta, *log_sigma, *precision;
    size_t count = outcomes->count;
    double *value = out->value, *slopes = out->slopes, *curvatures = out->curvatures;
    find_noise(outcomes, 0, &log_sigma, &precision);
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        double residual = y[i] - eta[i], slope = precision[i] * residual, square = slope * residual;
        value[i] = -log_sigma[i] - BC_LOG_2PI / 2 - square / 2;
        slopes[i] = slope;
        slopes[count + i] = square - 1;
    }
#pragma omp simd
    for (size_t i = 0; i < (curvatures ? count : 0); i++) {
        curvatures[i] = precision[i];
        curvatures[count + i] = 2 * slopes[i];
        curvatures[2 * count + i] = 2 * slopes[i] * (y[i] - eta[i]);
    }
}

static double mean_square(const bc_model *model, const bc_rows *sample, const double *theta) {
    double squares = 0, eta[BC_CHUNK_ROWS];
    for (size_t first = 0; first < sample->count; first += BC_CHUNK_ROWS) {
        bc_rows chunk = bc_rows_slice(sample, first, BC_CHUNK_ROWS);
        const double *y = bc_rows_column(&chunk, model->response_at);
        bc_predictor_values(model->predictors, &chunk, theta, model->dimension, 1, eta);
        for (size_t i = 0; i < chunk.count; i++) {
            squares += chunk.weights[i] * (y[i] - eta[i]) * (y[i] - eta[i]);
        }
    }
    return squares / bc_rows_total_weight(sample);
}

/* The coefficients' mode given σ, under their default priors. */
static bc_status fit_ridge(const bc_data *sample, size_t sigma, double *theta, bc_error *error) {
    const bc_model *model = sample->model;
    size_t d = model->dimension;
    BC_SCRATCH(scratch);
    bool *held = BC_NEW(&scratch, bool, d);
    double *ridge = BC_NEW(&scratch, double, d);
    bc_expansion at;
    bc_factor factor;
    BC_TRY(bc_log_likelihood_expansion(sample, theta, &scratch, &at, error));
    held[sigma] = true;
    bc_symmetric_clear(&at.curvature, held);
    bc_symmetric_diagonal(&at.curvature, ridge);
    for (size_t j = 0; j < d; j++) {
        double precision = 1 / pow(model->parameters[j].prior_sd, 2);
        /* The relative part keeps collinear terms solvable when σ is tiny. */
        ridge[j] = precision + 1e-11 * ridge[j];
        at.gradient[j] -= precision * theta[j];
    }
    BC_TRY(bc_factor_of(&at.curvature, ridge, model->pivots, sample->runtime->memory_budget,
                        &scratch, &factor, error));
    if (factor.values) {
        bc_factor_solve(&factor, at.gradient);
        for (size_t j = 0; j < d; j++) {
            theta[j] += j == sigma ? 0 : at.gradient[j];
        }
    }
    return BC_OK;
}

/* Far from the fit, the posterior is not concave in (β, φ), and Newton's method gains at most 1/2
 * in φ a step. So alternate ridge regression given σ with σ given the residuals. */
static bc_status start(const bc_model *model, const bc_rows *sample, bc_random *random,
                       const bc_runtime *runtime, double *theta, bc_error *error) {
    BC_TRY(bc_regression_start(model, sample, random, runtime, theta, error));
    if (model->predictors[1].varies || model->group_count > 0 ||
        bc_rows_total_weight(sample) <= model->term_count) {
        return BC_OK;
    }
    bc_data data = {.model = model, .runtime = runtime, .rows = sample};
    size_t sigma = (size_t)model->predictors[1].intercept;
    for (int round = 0; round < START_ROUNDS; round++) {
        BC_TRY(fit_ridge(&data, sigma, theta, error));
        theta[sigma] = log(mean_square(model, sample, theta) + DBL_EPSILON * DBL_EPSILON) / 2;
    }
    return BC_OK;
}

static double noise_sd(const bc_model *model, const double *theta) {
    return model->response_scale * exp(theta[model->predictors[1].intercept]);
}

static double simulate(const bc_model *model, const bc_rows *rows, size_t index,
                       const double *theta, double expected, bc_random *random) {
    double sigma = model->response_scale * exp(bc_regression_eta(model, 1, rows, index, theta));
    return expected + sigma * bc_random_normal(random);
}

static const bc_own_parameter own[] = {
    {"sigma", BC_LOG, .in_response_units = true, .spread = true, .widens = true, .prior_sd = 2.5}};

static const bc_distribution normal = {.density = "normal_lpdf(y, eta, sigma)",
                                       .brms = "gaussian()",
                                       .own = own,
                                       .own_count = BC_COUNT(own),
                                       .hoists_constants = true,
                                       .normal = true,
                                       .values = values,
                                       .add_sums = add_sums,
                                       .derivatives = derivatives,
                                       .mean = bc_identity_mean};

static const bc_location location = {bc_normal_density, bc_normal_tails,
                                     "normal_lcdf(%s, eta, sigma)", "normal_lccdf(%s, eta, sigma)"};

static const bc_distribution censored_normal = {.density = "normal_lpdf(y, eta, sigma)",
                                                .own = own,
                                                .own_count = BC_COUNT(own),
                                                BC_LOCATION(&location),
                                                .start = bc_identity_start,
                                                .mean = bc_identity_mean};

static const bc_family censored = {
    .name = "linear",
    .link = "identity",
    .concave = true,
    .concave_tails = true,
    .response = BC_RESPONSE_REAL,
    BC_REGRESSION(&censored_normal),
    .takes_offset = true,
    .simulate = simulate,
};

const bc_family bc_linear_family = {
    .name = "linear",
    .link = "identity",
    .censored = &censored,
    .concave = true,
    .response = BC_RESPONSE_REAL,
    BC_REGRESSION_ENTRIES(&normal),
    .takes_offset = true,
    .start = start,
    .simulate = simulate,
    .noise_sd = noise_sd,
};
