/* y ~ Binomial(trials, 1 / (1 + exp(-η))), or with another link as in successes.h. */
#include "core/model/elementary.h"
#include "core/model/families/counts.h"
#include "core/model/families/links.h"
#include "core/model/families/regression.h"
#include "core/model/families/successes.h"

BC_KERNEL static void values(const bc_outcomes *outcomes, double *out) {
    const double *y = outcomes->y, *eta = outcomes->eta, *trials = outcomes->trials;
    size_t count = outcomes->count;
    double log_ways[BC_CHUNK_ROWS];
    bc_log_ways(outcomes, log_ways);
    for (size_t s = 0; s < outcomes->draws; s++, eta += count, out += count) {
#pragma omp simd
        for (size_t i = 0; i < count; i++) {
            out[i] = log_ways[i] + bc_log_chance_of(y[i], trials[i] - y[i], eta[i]);
        }
    }
}

BC_KERNEL static void derivatives(const bc_outcomes *outcomes, const bc_row_derivatives *out) {
    double *value = out->value, *slope = out->slopes;
    double *curvature = out->curvatures ? out->curvatures : outcomes->work;
    const double *y = outcomes->y, *eta = outcomes->eta, *trials = outcomes->trials;
    size_t count = outcomes->count;
    double log_ways[BC_CHUNK_ROWS];
    bc_log_ways(outcomes, log_ways);
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        double z = eta[i], p = bc_chance(z), q = bc_chance(-z);
        value[i] = log_ways[i] + bc_log_chance_of(y[i], trials[i] - y[i], z);
        slope[i] = y[i] * q - (trials[i] - y[i]) * p;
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
                                         .start = bc_chance_start,
                                         .values = values,
                                         .derivatives = derivatives,
                                         .mean = find_mean};

#define BINOMIAL(of, link_name, next, its_pearson)                                                 \
    {                                                                                              \
        .name = "binomial", .link = (link_name), .next_link = (next), .concave = true,             \
        .response = BC_RESPONSE_SUCCESSES, BC_REGRESSION(of), .takes_offset = true,                \
        .pearson = (its_pearson), .simulate = simulate                                             \
    }

static const bc_family cloglog =
    BINOMIAL(&bc_binomial_cloglog, "cloglog", NULL, bc_successes_pearson);
static const bc_family probit =
    BINOMIAL(&bc_binomial_probit, "probit", &cloglog, bc_successes_pearson);
const bc_family bc_binomial_family = BINOMIAL(&binomial, "logit", &probit, bc_regression_pearson);
