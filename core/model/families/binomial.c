/* y ~ Binomial(trials, 1 / (1 + exp(-η))) */
#include "core/model/families/counts.h"
#include "core/model/families/elementary.h"
#include "core/model/families/links.h"
#include "core/model/families/regression.h"

typedef struct {
    double failures[BC_CHUNK_ROWS];
    double log_ways[BC_CHUNK_ROWS]; /* log (trials choose y) */
} row_constants;

BC_KERNEL static void find_constants(const bc_outcomes *outcomes, row_constants *out) {
    const double *y = outcomes->y, *trials = outcomes->trials;
    size_t count = outcomes->count;
    double of_successes[BC_CHUNK_ROWS], of_failures[BC_CHUNK_ROWS];
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        out->failures[i] = trials[i] - y[i];
    }
    bc_log_factorials(outcomes->log_factorials, trials, count, out->log_ways);
    bc_log_factorials(outcomes->log_factorials, y, count, of_successes);
    bc_log_factorials(outcomes->log_factorials, out->failures, count, of_failures);
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        out->log_ways[i] -= of_successes[i] + of_failures[i];
    }
}

BC_KERNEL static void values(const bc_outcomes *outcomes, double *out) {
    const double *y = outcomes->y, *eta = outcomes->eta;
    size_t count = outcomes->count;
    row_constants row;
    find_constants(outcomes, &row);
    for (size_t s = 0; s < outcomes->draws; s++, eta += count, out += count) {
#pragma omp simd
        for (size_t i = 0; i < count; i++) {
            out[i] = row.log_ways[i] + bc_log_chance_of(y[i], row.failures[i], eta[i]);
        }
    }
}

BC_KERNEL static void derivatives(const bc_outcomes *outcomes, const bc_row_derivatives *out) {
    double *value = out->value, *slope = out->slopes;
    double *curvature = out->curvatures ? out->curvatures : outcomes->work;
    const double *y = outcomes->y, *eta = outcomes->eta, *trials = outcomes->trials;
    size_t count = outcomes->count;
    row_constants row;
    find_constants(outcomes, &row);
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        double z = eta[i], p = bc_chance(z), q = bc_chance(-z);
        value[i] = row.log_ways[i] + bc_log_chance_of(y[i], row.failures[i], z);
        slope[i] = y[i] * q - row.failures[i] * p;
        curvature[i] = trials[i] * p * q;
    }
}

BC_KERNEL static void find_mean(const bc_outcomes *outcomes, double *mean) {
    const double *eta = outcomes->eta;
    const double *trials = outcomes->trials;
    size_t count = outcomes->count;
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        mean[i] = trials[i] * bc_chance(eta[i]);
    }
}

static double simulate(const bc_model *model, const bc_rows *rows, size_t index,
                       const double *theta, double mean, bc_random *random) {
    (void)theta;
    double trials = bc_rows_column(rows, model->trials_at)[index];
    return trials > 0 ? bc_random_binomial(random, trials, mean / trials) : 0;
}

static const bc_distribution binomial = {.density = "binomial_logit_lpmf(y, trials, eta)",
                                         .brms = "binomial()",
                                         .start = bc_logit_start,
                                         .values = values,
                                         .derivatives = derivatives,
                                         .mean = find_mean};

const bc_family bc_binomial_family = {
    .name = "binomial",
    .concave = true,
    .response = BC_RESPONSE_SUCCESSES,
    BC_REGRESSION(&binomial),
    .takes_offset = true,
    .pearson = bc_regression_pearson,
    .simulate = simulate,
};
