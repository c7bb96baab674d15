/* P(y > t) = exp(-(t / λ)ᵏ), with the scale λ = exp(η) and the shape k = exp(φ). */
#include "core/model/elementary.h"
#include "core/model/families/regression.h"
#include "core/model/families/scaled.h"

static void density(const bc_residuals *residuals, const bc_row_derivatives *out) {
    bc_scaled_density(BC_EXTREME_LAW, 1, residuals, out);
}

static void tails(const bc_residuals *residuals, const double *sides,
                  const bc_row_derivatives *out) {
    bc_scaled_tails(BC_EXTREME_LAW, 1, residuals, sides, out);
}

/* log y has the standard deviation π / (k √6). */
static void start(const bc_model *model, const bc_rows *sample, double *constants) {
    double center, sd;
    bc_log_moments(model, sample, &center, &sd);
    double shape = M_PI / sqrt(6) / sd;
    constants[0] = bc_log_power_mean(model, sample, center, shape);
    constants[1] = log(shape);
}

/* λ Γ(1 + 1/k) */
BC_KERNEL static void mean(const bc_outcomes *outcomes, double *out) {
    const double *eta = outcomes->eta, *phi = bc_eta(outcomes, 1, 0);
    size_t count = outcomes->count, distinct = bc_distinct_count(outcomes, 1);
    for (size_t i = 0; i < distinct; i++) {
        out[i] = 1 + bc_exp(-phi[i]);
    }
    bc_log_gamma_each(out, distinct, out);
    bc_repeat_first(out, distinct == 1 ? count : 0);
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        out[i] = bc_exp(eta[i] + out[i]);
    }
}

static double simulate(const bc_model *model, const bc_rows *rows, size_t index,
                       const double *theta, double expected, bc_random *random) {
    double power = exp(-bc_regression_eta(model, 1, rows, index, theta));
    return expected * exp(power * log(-log(bc_random_uniform(random))) - bc_log_gamma(1 + power));
}

static const bc_own_parameter own[] = {{"shape", BC_LOG, .spread = true, .prior_sd = 2.5}};

static const bc_location location = {density, tails, "log(-expm1(-exp(shape * (log(%s) - eta))))",
                                     "-exp(shape * (log(%s) - eta))"};

/* brms has no such family: its predictor is the log of the mean. */
static const bc_distribution weibull = {
    .own = own,
    .own_count = BC_COUNT(own),
    BC_LOCATION(&location),
    .density = "log(shape) - log(y) + shape * (log(y) - eta) - exp(shape * (log(y) - eta))",
    .start = start,
    .mean = mean};

const bc_family bc_weibull_family = {
    .name = "weibull",
    .link = "log",
    .concave = true,
    .concave_tails = true,
    .response = BC_RESPONSE_POSITIVE,
    BC_REGRESSION(&weibull),
    .takes_offset = true,
    .simulate = simulate,
};
