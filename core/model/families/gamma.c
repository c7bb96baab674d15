/* y has the mean exp(η) and the shape a = exp(φ). The residual r = log y - η has the log density
 *
 *     a (φ + r - eʳ) - log Γ(a) */
#include "core/model/elementary.h"
#include "core/model/families/links.h"
#include "core/model/families/location.h"
#include "core/model/families/regression.h"
#include "core/model/families/zeros.h"
#include "core/model/incomplete_gamma.h"

BC_KERNEL static void density(const bc_residuals *residuals, const bc_row_derivatives *out) {
    size_t count = residuals->count, distinct = residuals->varies ? count : 1;
    size_t shared = residuals->varies ? 0 : count;
    const double *r = residuals->values, *phi = residuals->phi;
    double a[BC_CHUNK_ROWS], ratios[BC_CHUNK_ROWS], *value = out->value;
    bc_exp_own(phi, residuals->varies, 1, count, a);
    bc_log_gamma_each(a, distinct, value);
    for (size_t i = 0; i < distinct; i++) {
        value[i] = a[i] * phi[i] - value[i];
    }
    bc_repeat_first(value, shared);
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        ratios[i] = bc_exp(r[i]);
        value[i] += a[i] * (r[i] - ratios[i]);
    }
    if (!out->slopes) {
        return;
    }
    double *by_eta = out->slopes, *by_phi = by_eta + count, *in_eta = out->curvatures;
    double *across = in_eta + count, *in_phi = across + count;
    bc_digamma_each(a, distinct, by_phi);
    bc_trigamma_each(a, distinct, in_phi);
    for (size_t i = 0; i < distinct; i++) {
        by_phi[i] = phi[i] + 1 - by_phi[i];
    }
    bc_repeat_first(by_phi, shared);
    bc_repeat_first(in_phi, shared);
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        by_eta[i] = a[i] * (ratios[i] - 1);
        by_phi[i] = a[i] * (by_phi[i] + r[i] - ratios[i]);
        in_eta[i] = a[i] * ratios[i];
        across[i] = -by_eta[i];
        in_phi[i] = a[i] * (a[i] * in_phi[i] - 1) - by_phi[i];
    }
}

/* A tail is that of the rate 1 at x = a eʳ, so φ moves both its shape and x. Its slope in log x is
 * the residual's density over the tail. */
BC_KERNEL static void tails(const bc_residuals *residuals, const double *sides,
                            const bc_row_derivatives *out) {
    size_t count = residuals->count;
    const double *r = residuals->values;
    double *value = out->value, *slopes = out->slopes, *curvatures = out->curvatures;
    double a[BC_CHUNK_ROWS], x[BC_CHUNK_ROWS], firsts[BC_CHUNK_ROWS], seconds[BC_CHUNK_ROWS];
    if (count == 0) {
        return;
    }
    bc_exp_own(residuals->phi, residuals->varies, 1, count, a);
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        x[i] = a[i] * bc_exp(r[i]);
    }
    bc_log_gamma_tails(a, x, sides, count, value, slopes ? firsts : NULL, seconds);
    if (!slopes) {
        return;
    }
    double log_density[BC_CHUNK_ROWS];
    density(residuals, &(bc_row_derivatives){log_density, slopes, curvatures});
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        double by_x = sides[i] * bc_exp(log_density[i] - value[i]), by_a = a[i] * firsts[i];
        double by_phi = by_a + by_x, pull = slopes[count + i] - by_phi;
        curvatures[i] = by_x * (by_x + slopes[i]);
        curvatures[count + i] = by_x * pull;
        curvatures[2 * count + i] =
            -by_a - a[i] * a[i] * seconds[i] - by_x * (2 * pull + slopes[i] + by_x);
        slopes[i] = -by_x;
        slopes[count + i] = by_phi;
    }
}

/* The log of the mean is above the mean of the log by about 1 / (2 a). */
static void start(const bc_model *model, const bc_rows *sample, double *constants) {
    double center, sd;
    bc_log_moments(model, sample, &center, &sd);
    constants[0] = bc_log_power_mean(model, sample, center, 1);
    constants[1] = constants[0] - center > 1e-14 ? -log(2 * (constants[0] - center)) : 0;
}

static double simulate(const bc_model *model, const bc_rows *rows, size_t index,
                       const double *theta, double mean, bc_random *random) {
    double shape = exp(bc_regression_eta(model, 1, rows, index, theta));
    return mean * bc_random_gamma(random, shape) / shape;
}

static const bc_own_parameter own[] = {{"shape", BC_LOG, .spread = true, .prior_sd = 2.5},
                                       BC_HURDLE_PARAMETER};

static const bc_location location = {density, tails, "log_gamma_p(shape, shape * %s * exp(-eta))",
                                     "log_gamma_q(shape, shape * %s * exp(-eta))"};

static const bc_distribution gamma_distribution = {.own = own,
                                                   .own_count = 1,
                                                   BC_LOCATION(&location),
                                                   .density =
                                                       "gamma_lpdf(y, shape, shape * exp(-eta))",
                                                   .brms = "Gamma(\"log\")",
                                                   .start = start,
                                                   .mean = bc_log_mean};

/* It is a concave function of β, times a, plus one of a. */
const bc_family bc_gamma_family = {
    .name = "gamma",
    .link = "log",
    .concave = true,
    .response = BC_RESPONSE_POSITIVE,
    BC_REGRESSION(&gamma_distribution),
    .takes_offset = true,
    .simulate = simulate,
};

static const bc_distribution hurdle = {BC_WITH_ZEROS(&bc_gamma_family, own), .hurdle = true,
                                       .brms = "hurdle_gamma()"};

const bc_family bc_hurdle_gamma_family = {.name = "hurdle_gamma",
                                          .link = "log",
                                          .concave = true,
                                          .response = BC_RESPONSE_AMOUNT,
                                          BC_ZEROS_REGRESSION(&hurdle)};
