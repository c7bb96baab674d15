/* log y ~ Normal(η, σ²), with φ = log σ. */
#include "core/model/elementary.h"
#include "core/model/families/regression.h"
#include "core/model/families/scaled.h"
#include "core/model/families/zeros.h"

static void start(const bc_model *model, const bc_rows *sample, double *constants) {
    double sd;
    bc_log_moments(model, sample, constants, &sd);
    constants[1] = log(sd);
}

BC_KERNEL static void mean(const bc_outcomes *outcomes, double *out) {
    const double *eta = outcomes->eta;
    size_t count = outcomes->count;
    bc_exp_own(bc_eta(outcomes, 1, 0), bc_varies(outcomes, 1), 2, count, out);
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        out[i] = bc_exp(eta[i] + out[i] / 2);
    }
}

static double simulate(const bc_model *model, const bc_rows *rows, size_t index,
                       const double *theta, double expected, bc_random *random) {
    double sigma = exp(bc_regression_eta(model, 1, rows, index, theta));
    return expected * exp(sigma * (bc_random_normal(random) - sigma / 2));
}

static const bc_own_parameter own[] = {
    {"sigma", BC_LOG, .spread = true, .widens = true, .prior_sd = 2.5}, BC_HURDLE_PARAMETER};

static const bc_location location = {bc_normal_density, bc_normal_tails,
                                     "lognormal_lcdf(%s, eta, sigma)",
                                     "lognormal_lccdf(%s, eta, sigma)"};

static const bc_distribution lognormal = {.own = own,
                                          .own_count = 1,
                                          BC_LOCATION(&location),
                                          .density = "lognormal_lpdf(y, eta, sigma)",
                                          .brms = "lognormal()",
                                          .start = start,
                                          .mean = mean};

const bc_family bc_lognormal_family = {
    .name = "lognormal",
    .link = "identity",
    .concave = true,
    .concave_tails = true,
    .response = BC_RESPONSE_POSITIVE,
    BC_REGRESSION(&lognormal),
    .takes_offset = true,
    .simulate = simulate,
};

static const bc_distribution hurdle = {BC_WITH_ZEROS(&bc_lognormal_family, own), .hurdle = true,
                                       .brms = "hurdle_lognormal()"};

const bc_family bc_hurdle_lognormal_family = {.name = "hurdle_lognormal",
                                              .link = "identity",
                                              .concave = true,
                                              .response = BC_RESPONSE_AMOUNT,
                                              BC_ZEROS_REGRESSION(&hurdle)};
