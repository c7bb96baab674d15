/* y ~ Bernoulli(1 / (1 + exp(-η))), or with another link as in successes.h. */
#include "core/model/elementary.h"
#include "core/model/families/links.h"
#include "core/model/families/regression.h"
#include "core/model/families/successes.h"

BC_KERNEL static void values(const bc_outcomes *outcomes, double *out) {
    const double *y = outcomes->y, *eta = outcomes->eta;
    size_t count = outcomes->count;
    for (size_t s = 0; s < outcomes->draws; s++, eta += count, out += count) {
#pragma omp simd
        for (size_t i = 0; i < count; i++) {
            out[i] = bc_log_chance((2 * y[i] - 1) * eta[i]);
        }
    }
}

/* With z = ±η, log p = min(z, 0) - log(1 + exp(-|z|)). Rows of one weight share one log and one
 * division. The factors are between 0.84 and 2.4, so a chunk's products stay finite. */
_Static_assert(BC_CHUNK_ROWS <= 800, "2.4 to this power must be finite");

BC_INLINE double unweighted_sum(const double *sign, const double *eta, size_t count) {
    double linear = 0, above = 1, below = 1;
#pragma omp simd reduction(+ : linear) reduction(* : above, below)
    for (size_t i = 0; i < count; i++) {
        double z = sign[i] * eta[i];
        bc_fraction odds = bc_exp_fraction(-fabs(eta[i]));
        linear += z < 0 ? z : 0;
        above *= odds.above + odds.below;
        below *= odds.below;
    }
    return linear - log(above / below);
}

BC_INLINE double weighted_sum(const double *sign, const double *w, const double *eta,
                              size_t count) {
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t i = 0; i < count; i++) {
        sum += w[i] * bc_log_chance(sign[i] * eta[i]);
    }
    return sum;
}

BC_KERNEL static void add_sums(const bc_outcomes *outcomes, double *sums) {
    const double *y = outcomes->y, *eta = outcomes->eta, *w = outcomes->weights;
    size_t count = outcomes->count, unequal = 0;
    double sign[BC_CHUNK_ROWS], first = count > 0 ? w[0] : 0;
#pragma omp simd reduction(+ : unequal)
    for (size_t i = 0; i < count; i++) {
        sign[i] = 2 * y[i] - 1;
        unequal += w[i] != first;
    }
    for (size_t s = 0; s < outcomes->draws; s++, eta += count) {
        sums[s] +=
            unequal ? weighted_sum(sign, w, eta, count) : first * unweighted_sum(sign, eta, count);
    }
}

BC_KERNEL static void derivatives(const bc_outcomes *outcomes, const bc_row_derivatives *out) {
    double *value = out->value, *slope = out->slopes;
    double *curvature = out->curvatures ? out->curvatures : outcomes->work;
    const double *y = outcomes->y, *eta = outcomes->eta;
    size_t count = outcomes->count;
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        double sign = 2 * y[i] - 1, z = sign * eta[i], missed = bc_chance(-z);
        value[i] = bc_log_chance(z);
        slope[i] = sign * missed;
        curvature[i] = missed * bc_chance(z);
    }
}

/* With v = p (1 - p), each derivative past the first is a polynomial in v, times 1 - 2p if odd. */
BC_KERNEL static void find_series(const bc_outcomes *outcomes, double *value, float *series) {
    const double *y = outcomes->y, *eta = outcomes->eta, *w = outcomes->weights;
    size_t count = outcomes->count, n = BC_CHUNK_ROWS;
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        double sign = 2 * y[i] - 1, z = sign * eta[i], missed = bc_chance(-z), hit = bc_chance(z);
        float v = (float)(missed * hit), even = -v * (float)w[i];
        float odd = even * (float)(sign * (missed - hit));
        value[i] = bc_log_chance(z);
        series[i] = (float)(w[i] * sign * missed);
        series[n + i] = even / 2;
        series[2 * n + i] = odd * (1.0F / 6);
        series[3 * n + i] = even * (1.0F / 24 - v / 4);
        series[4 * n + i] = odd * (1.0F / 120 - v * 0.1F);
        series[5 * n + i] = even * (1.0F / 720 + v * (v * (1.0F / 6) - 1.0F / 24));
    }
}

BC_KERNEL static void find_mean(const bc_outcomes *outcomes, double *mean) {
    const double *eta = outcomes->eta;
    size_t count = outcomes->count;
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        mean[i] = bc_chance(-eta[i]);
        mean[count + i] = bc_chance(eta[i]);
    }
}

static const bc_distribution bernoulli = {.density = "bernoulli_logit_lpmf(y, eta)",
                                          .brms = "bernoulli()",
                                          .start = bc_chance_start,
                                          .values = values,
                                          .add_sums = add_sums,
                                          .series = find_series,
                                          .derivatives = derivatives,
                                          .mean = find_mean};

#define LOGISTIC(of, link_name, next)                                                              \
    {                                                                                              \
        .name = "logistic", .link = (link_name), .next_link = (next), .concave = true,             \
        .response = BC_RESPONSE_BINARY, BC_REGRESSION(of), .takes_offset = true                    \
    }

static const bc_family cloglog = LOGISTIC(&bc_bernoulli_cloglog, "cloglog", NULL);
static const bc_family probit = LOGISTIC(&bc_bernoulli_probit, "probit", &cloglog);
const bc_family bc_logistic_family = LOGISTIC(&bernoulli, "logit", &probit);
