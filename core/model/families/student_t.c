/* (y - η) / σ has Student's distribution, with φ = log σ and λ = log ν:
 *
 *     log p = c(ν) - φ - (ν + 1) / 2 · log(1 + (y - η)² / (ν σ²))
 *     c(ν) = log Γ((ν + 1) / 2) - log Γ(ν / 2) - log(ν π) / 2 */
#include "core/base/products.h"
#include "core/model/elementary.h"
#include "core/model/families/links.h"
#include "core/model/families/regression.h"

typedef struct {
    double nu[BC_CHUNK_ROWS], constant[BC_CHUNK_ROWS]; /* c(ν) - φ */
    double precision[BC_CHUNK_ROWS];                   /* 1 / (ν σ²) */
} row_scales;

static double log_constant(double nu, double lambda) {
    double rise;
    bc_log_rising_each(nu / 2, &(double){0.5}, 1, &rise);
    return rise - (lambda + log(M_PI)) / 2;
}

BC_KERNEL static void find_scales(const bc_outcomes *outcomes, size_t draw, row_scales *out) {
    size_t count = outcomes->count;
    bool varies = bc_varies(outcomes, 1) || bc_varies(outcomes, 2);
    double *phi = bc_eta(outcomes, 1, draw);
    const double *lambda = bc_eta(outcomes, 2, draw);
    size_t distinct = bc_distinct_count(outcomes, 2), n = varies ? count : bc_min(count, 1);
    bc_exp_own(lambda, distinct > 1, 1, count, out->nu);
    for (size_t i = 0; i < distinct; i++) {
        out->constant[i] = log_constant(out->nu[i], lambda[i]);
    }
    bc_repeat_first(out->constant, distinct == 1 ? n : 0);
    bc_repeat_first(phi, bc_varies(outcomes, 1) ? 0 : n);
#pragma omp simd
    for (size_t i = 0; i < n; i++) {
        out->constant[i] -= phi[i];
        out->precision[i] = bc_exp(-2 * phi[i]) / out->nu[i];
    }
    bc_repeat_first(out->constant, varies ? 0 : count);
    bc_repeat_first(out->precision, varies ? 0 : count);
}

BC_KERNEL static void values(const bc_outcomes *outcomes, double *out) {
    const double *y = outcomes->y;
    size_t count = outcomes->count;
    row_scales row;
    for (size_t s = 0; s < outcomes->draws; s++, out += count) {
        const double *eta = bc_eta(outcomes, 0, s);
        find_scales(outcomes, s, &row);
#pragma omp simd
        for (size_t i = 0; i < count; i++) {
            double miss = y[i] - eta[i];
            out[i] =
                row.constant[i] - (row.nu[i] + 1) / 2 * bc_log1p(miss * miss * row.precision[i]);
        }
    }
}

BC_KERNEL static void add_sums(const bc_outcomes *outcomes, double *sums) {
    if (bc_varies(outcomes, 1) || bc_varies(outcomes, 2)) {
        bc_add_value_sums(outcomes, sums);
        return;
    }
    const double *y = outcomes->y;
    size_t count = outcomes->count;
    double weight = bc_sum(outcomes->weights, count);
    for (size_t s = 0; s < outcomes->draws; s++) {
        double *eta = bc_eta(outcomes, 0, s), phi = *bc_eta(outcomes, 1, s);
        double lambda = *bc_eta(outcomes, 2, s), nu = exp(lambda),
               precision = exp(-2 * phi - lambda);
#pragma omp simd
        for (size_t i = 0; i < count; i++) {
            eta[i] = 1 + (y[i] - eta[i]) * (y[i] - eta[i]) * precision;
        }
        sums[s] += weight * (log_constant(nu, lambda) - phi) -
                   (nu + 1) / 2 * bc_weighted_logs(outcomes->weights, eta, count);
    }
}

/* out = f((ν + 1) / 2) - f(ν / 2) */
static void find_differences(void (*f)(const double *, size_t, double *),
                             const bc_outcomes *outcomes, const double *nu, double *out) {
    size_t distinct = bc_distinct_count(outcomes, 2);
    double *below = outcomes->work;
    for (size_t i = 0; i < distinct; i++) {
        below[i] = nu[i] / 2;
        out[i] = below[i] + 0.5;
    }
    f(out, distinct, out);
    f(below, distinct, below);
    for (size_t i = 0; i < distinct; i++) {
        out[i] -= below[i];
    }
    bc_repeat_first(out, distinct == 1 ? outcomes->count : 0);
}

BC_KERNEL static void derivatives(const bc_outcomes *outcomes, const bc_row_derivatives *out) {
    const double *y = outcomes->y, *eta = outcomes->eta;
    size_t n = outcomes->count;
    double *value = out->value, *slopes = out->slopes, *curvatures = out->curvatures;
    row_scales row;
    find_scales(outcomes, 0, &row);
    find_differences(bc_digamma_each, outcomes, row.nu, slopes + 2 * n);
#pragma omp simd
    for (size_t i = 0; i < n; i++) {
        double miss = y[i] - eta[i], nu = row.nu[i], q = miss * miss * row.precision[i];
        double penalty = bc_log1p(q), kept = 1 / (1 + q);
        value[i] = row.constant[i] - (nu + 1) / 2 * penalty;
        slopes[i] = (nu + 1) * miss * row.precision[i] * kept;
        slopes[n + i] = (nu + 1) * q * kept - 1;
        slopes[2 * n + i] = (nu * (slopes[2 * n + i] - penalty) + slopes[n + i]) / 2;
    }
    if (!curvatures) {
        return;
    }
    find_differences(bc_trigamma_each, outcomes, row.nu, curvatures + 5 * n);
#pragma omp simd
    for (size_t i = 0; i < n; i++) {
        double miss = y[i] - eta[i], nu = row.nu[i], q = miss * miss * row.precision[i];
        double kept = 1 / (1 + q), lost = q * kept, curvature = (nu + 1) * lost * kept;
        curvatures[i] = (nu + 1) * row.precision[i] * kept * (kept - lost);
        curvatures[n + i] = 2 * slopes[i] * kept;
        curvatures[2 * n + i] = 2 * curvature;
        curvatures[3 * n + i] = slopes[i] * (1 / (nu + 1) - lost);
        curvatures[4 * n + i] = curvature - nu * lost;
        curvatures[5 * n + i] = curvature / 2 - nu * lost + slopes[n + i] / 2 - slopes[2 * n + i] -
                                nu * nu / 4 * curvatures[5 * n + i];
    }
}

static double simulate(const bc_model *model, const bc_rows *rows, size_t index,
                       const double *theta, double location, bc_random *random) {
    double sigma = model->response_scale * exp(bc_regression_eta(model, 1, rows, index, theta));
    double half = exp(bc_regression_eta(model, 2, rows, index, theta)) / 2;
    double normal = bc_random_normal(random);
    return location + sigma * normal * sqrt(half / bc_random_gamma(random, half));
}

/* The prior has 90% of ν between 1 and 50. */
static const bc_own_parameter own[] = {
    {"sigma", BC_LOG, .in_response_units = true, .spread = true, .widens = true, .prior_sd = 2.5},
    {"nu", BC_LOG, .spread = true, .prior_mean = 2, .prior_sd = 1.2}};

static const bc_distribution student_t = {.own = own,
                                          .own_count = BC_COUNT(own),
                                          .hoists_constants = true,
                                          .density = "student_t_lpdf(y, nu, eta, sigma)",
                                          .start = bc_identity_start,
                                          .values = values,
                                          .add_sums = add_sums,
                                          .derivatives = derivatives,
                                          .mean = bc_identity_mean};

const bc_family bc_student_t_family = {
    .name = "student_t",
    .link = "identity",
    .response = BC_RESPONSE_REAL,
    BC_REGRESSION(&student_t),
    .takes_offset = true,
    .simulate = simulate,
};
