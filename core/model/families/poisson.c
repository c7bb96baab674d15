/* y ~ Poisson(exp(η)), so log p = y η - exp(η) - log y! */
#include "core/model/families/counts.h"
#include "core/model/families/elementary.h"
#include "core/model/families/poisson_interval.h"
#include "core/model/families/regression.h"

BC_KERNEL static void values(const bc_outcomes *outcomes, size_t draws, double *eta) {
    const double *y = outcomes->y;
    size_t count = outcomes->count;
    double log_factorial[BC_CHUNK_ROWS];
    bc_log_factorials(outcomes->log_factorials, y, count, log_factorial);
    for (size_t s = 0; s < draws; s++, eta += count) {
#pragma omp simd
        for (size_t i = 0; i < count; i++) {
            eta[i] = y[i] * eta[i] - log_factorial[i] - bc_exp(eta[i]);
        }
    }
}

BC_KERNEL static void add_sums(const bc_outcomes *outcomes, size_t draws, const double *eta,
                               double *sums) {
    const double *y = outcomes->y, *w = outcomes->weights;
    size_t count = outcomes->count;
    double log_factorial[BC_CHUNK_ROWS];
    bc_log_factorials(outcomes->log_factorials, y, count, log_factorial);
    for (size_t s = 0; s < draws; s++, eta += count) {
        double sum = 0;
#pragma omp simd reduction(+ : sum)
        for (size_t i = 0; i < count; i++) {
            sum += w[i] * (y[i] * eta[i] - log_factorial[i] - bc_exp(eta[i]));
        }
        sums[s] += sum;
    }
}

BC_KERNEL static void derivatives(const bc_outcomes *outcomes, const double *eta, bool second_order,
                                  bc_row_derivatives *out) {
    (void)second_order;
    const double *y = outcomes->y;
    size_t count = outcomes->count;
    bc_log_factorials(outcomes->log_factorials, y, count, out->value);
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        double mean = bc_exp(eta[i]);
        out->value[i] = y[i] * eta[i] - out->value[i] - mean;
        out->slope[i] = y[i] - mean;
        out->bend[i] = mean;
    }
}

static bc_status layout(bc_model *model, bc_arena *arena, bc_error *error) {
    static const bc_distribution poisson = {NULL, values, add_sums, derivatives};
    return bc_regression_layout(model, &poisson, arena, error);
}

static double simulate(const bc_model *model, const bc_rows *rows, size_t index,
                       const double *theta, double mean, bc_random *random) {
    (void)model, (void)rows, (void)index, (void)theta;
    return bc_random_poisson(random, mean);
}

const bc_family bc_poisson_family = {
    .name = "poisson",
    .response = BC_RESPONSE_COUNT,
    BC_REGRESSION_ENTRIES,
    .layout = layout,
    .start = bc_log_start,
    .pearson = bc_regression_pearson,
    .predict_mean = bc_log_predict_mean,
    .simulate = simulate,
    .exact_interval = bc_poisson_mixture_interval,
};
