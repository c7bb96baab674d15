/* y ~ Poisson(exp(η)), so log p = y η - exp(η) - log y! */
#include "core/model/elementary.h"
#include "core/model/families/count_intervals.h"
#include "core/model/families/counts.h"
#include "core/model/families/links.h"
#include "core/model/families/regression.h"
#include "core/model/families/zeros.h"

BC_KERNEL static void values(const bc_outcomes *outcomes, double *out) {
    const double *y = outcomes->y, *eta = outcomes->eta;
    size_t count = outcomes->count;
    double log_factorial[BC_CHUNK_ROWS];
    bc_log_factorials(outcomes->log_factorials, y, count, log_factorial);
    for (size_t s = 0; s < outcomes->draws; s++, eta += count, out += count) {
#pragma omp simd
        for (size_t i = 0; i < count; i++) {
            out[i] = y[i] * eta[i] - log_factorial[i] - bc_exp(eta[i]);
        }
    }
}

BC_KERNEL static void add_sums(const bc_outcomes *outcomes, double *sums) {
    const double *y = outcomes->y, *eta = outcomes->eta, *w = outcomes->weights;
    size_t count = outcomes->count;
    double log_factorial[BC_CHUNK_ROWS];
    bc_log_factorials(outcomes->log_factorials, y, count, log_factorial);
    for (size_t s = 0; s < outcomes->draws; s++, eta += count) {
        double sum = 0;
#pragma omp simd reduction(+ : sum)
        for (size_t i = 0; i < count; i++) {
            sum += w[i] * (y[i] * eta[i] - log_factorial[i] - bc_exp(eta[i]));
        }
        sums[s] += sum;
    }
}

BC_KERNEL static void derivatives(const bc_outcomes *outcomes, const bc_row_derivatives *out) {
    double *value = out->value, *slope = out->slopes;
    double *curvature = out->curvatures ? out->curvatures : outcomes->work;
    const double *y = outcomes->y, *eta = outcomes->eta;
    size_t count = outcomes->count;
    bc_log_factorials(outcomes->log_factorials, y, count, value);
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        double mean = bc_exp(eta[i]);
        value[i] = y[i] * eta[i] - value[i] - mean;
        slope[i] = y[i] - mean;
        curvature[i] = mean;
    }
}

BC_KERNEL static void find_series(const bc_outcomes *outcomes, double *value, float *series) {
    static const float inverse_factorials[] = {1,         1.0F / 2,   1.0F / 6,
                                               1.0F / 24, 1.0F / 120, 1.0F / 720};
    const double *y = outcomes->y, *eta = outcomes->eta, *w = outcomes->weights;
    size_t count = outcomes->count;
    bc_log_factorials(outcomes->log_factorials, y, count, value);
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        double mean = bc_exp(eta[i]);
        value[i] = y[i] * eta[i] - value[i] - mean;
        series[i] = (float)(w[i] * (y[i] - mean));
        BC_UNROLLED(k, BC_SERIES_TERMS - 1) {
            series[(k + 1) * BC_CHUNK_ROWS + i] = -(float)(w[i] * mean) * inverse_factorials[k + 1];
        }
    }
}

static double simulate(const bc_model *model, const bc_rows *rows, size_t index,
                       const double *theta, double mean, bc_random *random) {
    (void)model, (void)rows, (void)index, (void)theta;
    return bc_random_poisson(random, mean);
}

static const bc_distribution poisson = {.density = "poisson_log_lpmf(y, eta)",
                                        .log_zero = "-exp(eta)",
                                        .brms = "poisson()",
                                        .start = bc_log_start,
                                        .values = values,
                                        .add_sums = add_sums,
                                        .series = find_series,
                                        .derivatives = derivatives,
                                        .mean = bc_log_mean};

const bc_family bc_poisson_family = {
    .name = "poisson",
    .link = "log",
    .concave = true,
    .response = BC_RESPONSE_COUNT,
    BC_REGRESSION(&poisson),
    .takes_offset = true,
    .pearson = bc_regression_pearson,
    .simulate = simulate,
    .exact_interval = bc_poisson_mixture_interval,
};

static const bc_own_parameter inflated_own[] = {BC_INFLATION_PARAMETER};
static const bc_distribution inflated = {BC_WITH_ZEROS(&bc_poisson_family, inflated_own),
                                         .brms = "zero_inflated_poisson()"};

const bc_family bc_zero_inflated_poisson_family = {.name = "zero_inflated_poisson",
                                                   .link = "log",
                                                   .response = BC_RESPONSE_COUNT,
                                                   BC_ZEROS_REGRESSION(&inflated)};

static const bc_own_parameter hurdle_own[] = {BC_HURDLE_PARAMETER};
static const bc_distribution hurdle = {BC_WITH_ZEROS(&bc_poisson_family, hurdle_own),
                                       .hurdle = true, .brms = "hurdle_poisson()"};

const bc_family bc_hurdle_poisson_family = {.name = "hurdle_poisson",
                                            .link = "log",
                                            .concave = true,
                                            .response = BC_RESPONSE_COUNT,
                                            BC_ZEROS_REGRESSION(&hurdle)};
