/* The ELBO against a Monte Carlo estimate that uses only the model's densities. */
#include "core/cluster/search.h"
#include "tests/core/cluster/blobs.h"
#include "tests/support/check.h"
#include "tests/support/tables.h"

enum { ROWS = 60, DRAWS = 12000, MOST_CLUSTERS = 5 };

/* A symmetric matrix [a b; b c]. */
typedef struct {
    double a, b, c;
} symmetric;

static double determinant(symmetric m) {
    return m.a * m.c - m.b * m.b;
}

static symmetric inverse(symmetric m) {
    double det = determinant(m);
    return (symmetric){m.c / det, -m.b / det, m.a / det};
}

static double log_normal(const double *x, const double *mean, symmetric precision) {
    double u = x[0] - mean[0], v = x[1] - mean[1];
    double square = precision.a * u * u + 2 * precision.b * u * v + precision.c * v * v;
    return (log(determinant(precision)) - square) / 2 - log(2 * M_PI);
}

static void draw_normal(symmetric covariance, bc_random *random, double *x) {
    double u = bc_random_normal(random), v = bc_random_normal(random);
    x[0] = sqrt(covariance.a) * u;
    x[1] = (covariance.b * u + sqrt(determinant(covariance)) * v) / sqrt(covariance.a);
}

static double log_gamma(double x, double shape, double rate) {
    return shape * log(rate) + (shape - 1) * log(x) - rate * x - lgamma(shape);
}

/* Of v, given as log v and log(1 - v). */
static double log_beta(double log_v, double log_rest, double a, double b) {
    return (a - 1) * log_v + (b - 1) * log_rest + lgamma(a + b) - lgamma(a) - lgamma(b);
}

/* A Normal-Wishart in two columns, or its diagonal or fixed form. */
typedef struct {
    bc_covariance covariance;
    double mean[2], strength[2], degrees;
    symmetric scatter;
} factor;

static symmetric mean_precision(const factor *f, symmetric precision) {
    return (symmetric){f->strength[0] * precision.a, f->strength[0] * precision.b,
                       f->strength[1] * precision.c};
}

static double log_factor(const factor *f, const double *mean, symmetric precision) {
    double sum = log_normal(mean, f->mean, mean_precision(f, precision)), half = f->degrees / 2;
    symmetric s = f->scatter;
    if (f->covariance == BC_COVARIANCE_DIAGONAL) {
        sum += log_gamma(precision.a, half, s.a / 2) + log_gamma(precision.c, half, s.c / 2);
    } else if (f->covariance == BC_COVARIANCE_FULL) {
        sum += (half - 1.5) * log(determinant(precision)) + half * log(determinant(s) / 4) -
               (s.a * precision.a + 2 * s.b * precision.b + s.c * precision.c) / 2 - log(M_PI) / 2 -
               lgamma(half) - lgamma(half - 0.5);
    }
    return sum;
}

/* By Bartlett's decomposition. */
static symmetric draw_precision(const factor *f, bc_random *random) {
    bool full = f->covariance == BC_COVARIANCE_FULL;
    symmetric scale = inverse(f->scatter);
    double l11 = sqrt(scale.a), l21 = scale.b / l11, l22 = sqrt(scale.c - l21 * l21);
    double a11 = sqrt(2 * bc_random_gamma(random, f->degrees / 2));
    double a22 = sqrt(2 * bc_random_gamma(random, (f->degrees - full) / 2));
    double a21 = full ? bc_random_normal(random) : 0;
    double p = l11 * a11, q = l21 * a11 + l22 * a21, r = l22 * a22;
    return (symmetric){p * p, p * q, q * q + r * r};
}

static factor prior_factor(const bc_cluster_prior *prior) {
    return (factor){prior->shape.covariance,
                    {prior->mean[0], prior->mean[1]},
                    {prior->strength[0], prior->strength[1]},
                    prior->degrees,
                    {prior->degrees * prior->variance[0], 0, prior->degrees * prior->variance[1]}};
}

static factor fitted_factor(const bc_mixture *mixture, size_t k) {
    const double *moments = bc_mixture_moments(mixture, k), *strength = mixture->prior.strength;
    bc_covariance covariance = mixture->prior.shape.covariance;
    double r[7];
    bc_component_posterior(&mixture->prior, moments, r);
    return (factor){covariance,
                    {r[1], r[2]},
                    {strength[0] + moments[0], strength[1] + moments[0]},
                    r[0],
                    covariance == BC_COVARIANCE_FULL ? (symmetric){r[3], r[4], r[6]}
                                                     : (symmetric){r[3], 0, r[4]}};
}

/* Cluster k's terms of log p - log q, at one draw of its parameters. */
static double cluster_terms(const bc_mixture *mixture, size_t k, const bc_rows *rows,
                            const double *shares, double log_weight, bc_random *random) {
    const bc_cluster_prior *prior = &mixture->prior;
    factor p = prior_factor(prior), q = fitted_factor(mixture, k);
    symmetric precision = p.covariance == BC_COVARIANCE_FIXED
                              ? (symmetric){1 / prior->variance[0], 0, 1 / prior->variance[1]}
                              : draw_precision(&q, random);
    double mean[2];
    draw_normal(inverse(mean_precision(&q, precision)), random, mean);
    mean[0] += q.mean[0];
    mean[1] += q.mean[1];
    double sum = log_factor(&p, mean, precision) - log_factor(&q, mean, precision);
    for (size_t i = 0; i < rows->count; i++) {
        double share = shares[k * BC_CHUNK_ROWS + i], x[2];
        for (size_t j = 0; j < 2; j++) {
            x[j] = bc_rows_column(rows, j)[i] +
                   prior->resolution[j] * (bc_random_uniform(random) - 0.5);
        }
        if (share > 0) {
            sum += rows->weights[i] * share *
                   (log_weight + log_normal(x, mean, precision) - log(share));
        }
    }
    return sum;
}

static double one_draw(const bc_mixture *mixture, const bc_rows *rows, const double *shares,
                       bc_random *random) {
    const bc_sticks *sticks = &mixture->sticks;
    double alpha = bc_random_gamma(random, sticks->shape) / sticks->rate, log_left = 0;
    double sum = log_gamma(alpha, mixture->prior.alpha_shape, mixture->prior.alpha_rate) -
                 log_gamma(alpha, sticks->shape, sticks->rate);
    double remainders[MOST_CLUSTERS];
    bc_sticks_remainders(sticks, remainders);
    for (size_t k = 0; k < mixture->count; k++) {
        double log_weight = log_left;
        if (k + 1 < mixture->prior.truncation) {
            double a = 1 + sticks->sizes[k], b = remainders[k];
            double x = bc_random_gamma(random, a), y = bc_random_gamma(random, b);
            double log_v = log(x / (x + y)), log_rest = log(y / (x + y));
            sum += log_beta(log_v, log_rest, 1, alpha) - log_beta(log_v, log_rest, a, b);
            log_weight += log_v;
            log_left += log_rest;
        }
        sum += cluster_terms(mixture, k, rows, shares, log_weight, random);
    }
    return sum;
}

static void assert_estimate(double elbo, const bc_mixture *mixture, const bc_rows *rows,
                            const double *shares) {
    bc_random random = bc_random_stream(1, "estimate", 0);
    double sum = 0, squares = 0;
    for (int s = 0; s < DRAWS; s++) {
        double gap = one_draw(mixture, rows, shares, &random) - elbo;
        sum += gap / DRAWS;
        squares += gap * gap / DRAWS;
    }
    double standard_error = sqrt((squares - sum * sum) / DRAWS);
    assert_at_most(standard_error, 0.06);
    assert_at_most(fabs(sum), 4 * standard_error);
}

/* Weighted, overlapping rows. Plain SVI is stopped early, when no factor is at its optimum. */
static void elbo_matches_a_monte_carlo_estimate(void **state) {
    (void)state;
    BC_SCRATCH(arena);
    bc_table table = blob_table((blob_plan){ROWS, 2, 3, 3, 1}, &arena);
    double *weights = table_add_column(&table, &arena, "w");
    for (size_t i = 0; i < ROWS; i++) {
        weights[i] = i % 2 ? 0.5 : 2;
    }
    bc_data data = blob_data(&table, &arena);
    bc_rows rows = all_rows(&data, &arena);
    for (int run = 0; run < 6; run++) {
        bc_dpmm_settings settings = settings_with(run / 2);
        settings.moves = run % 2;
        settings.truncation = MOST_CLUSTERS;
        settings.batch_size = 20;
        settings.max_iterations = settings.moves ? 100 : 2;
        settings.alpha_shape = 3;
        settings.alpha_rate = 2;
        settings.resolution = (double[]){0.3, 0.5};
        bc_dpmm fit = fit_mixture(&data, &settings, &arena);
        bc_kernels kernels = bc_mixture_kernels(&fit.mixture);
        bc_assignment assignment = bc_assignment_new(&kernels, &arena);
        bc_assignment_share(&assignment, &rows);
        bc_error error;
        if (settings.moves) {
            assert_ok(bc_full_step(&data, &fit.mixture, &error), error);
        }
        assert_estimate(settings.moves ? fit.mixture.elbo : last_elbo(&fit), &fit.mixture, &rows,
                        assignment.shares);
    }
}

static void assert_never_falls(const bc_dpmm *fit, size_t *kinds) {
    for (size_t t = 1; t < fit->trace_count; t++) {
        assert_at_most(fit->trace[t - 1].value, fit->trace[t].value + 1e-7);
        kinds[fit->trace[t].kind]++;
    }
}

static void elbo_never_falls_under_full_batch_steps(void **state) {
    (void)state;
    BC_SCRATCH(arena);
    bc_table table = blob_table((blob_plan){300, 3, 4, 2, 2}, &arena);
    bc_data data = blob_data(&table, &arena);
    EACH_COVARIANCE(covariance) {
        bc_dpmm_settings settings = settings_with(covariance);
        settings.moves = false;
        settings.truncation = 8;
        settings.tolerance = 0;
        settings.max_iterations = 40;
        bc_dpmm fit = fit_mixture(&data, &settings, &arena);
        size_t kinds[4] = {0};
        assert_never_falls(&fit, kinds);
        assert_int_equal(kinds[BC_STEP_EPOCH], 39);
    }
}

/* Each move's ELBO is followed by one computed afresh, so an overstated gain would show too. */
static void elbo_never_falls_under_moves(void **state) {
    (void)state;
    size_t kinds[4] = {0};
    for (uint64_t seed = 0; seed < 18; seed++) {
        BC_SCRATCH(arena);
        bc_table table =
            blob_table((blob_plan){400, 1 + seed % 4, 2 + seed % 7, 2 + seed % 5, seed}, &arena);
        bc_data data = blob_data(&table, &arena);
        bc_dpmm_settings settings = settings_with(seed % 3);
        settings.batch_size = 100;
        settings.truncation = seed < 12 ? 50 : 4;
        bc_dpmm fit = fit_mixture(&data, &settings, &arena);
        assert_never_falls(&fit, kinds);
    }
    assert_true(kinds[BC_STEP_MERGE] > 0);
    assert_true(kinds[BC_STEP_SPLIT] > 0);
}

/* Merges leave few deletes to a search, so these are tried directly, on surplus clusters. */
static void deletes_raise_the_elbo_and_spare_true_clusters(void **state) {
    (void)state;
    BC_SCRATCH(arena);
    bc_table table = blob_table((blob_plan){300, 2, 2, 8, 4}, &arena);
    bc_data data = blob_data(&table, &arena);
    bc_dpmm_settings settings = bc_dpmm_defaults();
    settings.moves = false;
    settings.truncation = 5;
    settings.max_iterations = 3;
    bc_dpmm fit = fit_mixture(&data, &settings, &arena);
    bc_search search = {.data = &data, .settings = &settings, .mixture = &fit.mixture};
    bc_error error;
    size_t accepted = 0;
    for (int round = 0; round < 5; round++) {
        double before = fit.mixture.elbo;
        assert_ok(bc_try_deletes(&search, (double[5]){0}, &accepted, &error), error);
        double claimed = fit.mixture.elbo;
        assert_at_most(before, claimed);
        assert_ok(bc_full_step(&data, &fit.mixture, &error), error);
        assert_at_most(claimed, fit.mixture.elbo + 1e-7);
    }
    bc_buffer_free(&search.trace);
    assert_int_equal(accepted, 3);
    assert_int_equal(fit.mixture.count, 2);
}

/* The textbook update, a row at a time. */
static void observe(factor *f, const double *x) {
    double gap[2], kept[2];
    for (size_t j = 0; j < 2; j++) {
        gap[j] = x[j] - f->mean[j];
        kept[j] = f->strength[j] / (f->strength[j] + 1);
        f->mean[j] += gap[j] / ++f->strength[j];
    }
    f->degrees++;
    f->scatter.a += kept[0] * gap[0] * gap[0];
    f->scatter.b += f->covariance == BC_COVARIANCE_FULL ? kept[0] * gap[0] * gap[1] : 0;
    f->scatter.c += kept[1] * gap[1] * gap[1];
}

/* q is then exact, so the ELBO is the evidence: likelihood × prior / posterior, at any point. */
static void one_cluster_gives_the_conjugate_posterior(void **state) {
    (void)state;
    BC_SCRATCH(arena);
    bc_table table = blob_table((blob_plan){ROWS, 2, 2, 1, 3}, &arena);
    bc_data data = blob_data(&table, &arena);
    EACH_COVARIANCE(covariance) {
        bc_dpmm_settings settings = settings_with(covariance);
        settings.truncation = 1;
        settings.degrees = 6;
        settings.variance = (double[]){2, 0.5};
        settings.prior_mean = (double[]){-1, 4};
        settings.prior_variance = (double[]){8, 2};
        bc_dpmm fit = fit_mixture(&data, &settings, &arena);

        factor prior = {covariance, {-1, 4}, {0.25, 0.25}, 6, {12, 0, 3}}, exact = prior;
        symmetric precision = {0.5, 0, 2};
        double mean[] = {0.3, 0.6}, evidence = log_factor(&prior, mean, precision);
        for (size_t i = 0; i < ROWS; i++) {
            double x[] = {blob_column(&table, 0)[i], blob_column(&table, 1)[i]};
            observe(&exact, x);
            evidence += log_normal(x, mean, precision);
        }
        assert_close(last_elbo(&fit), evidence - log_factor(&exact, mean, precision), 1e-10);
        factor found = fitted_factor(&fit.mixture, 0);
        for (size_t j = 0; j < 2; j++) {
            assert_close(found.mean[j], exact.mean[j], 1e-10);
            assert_close(found.strength[j], exact.strength[j], 1e-10);
        }
        if (covariance != BC_COVARIANCE_FIXED) {
            assert_close(found.degrees, exact.degrees, 1e-10);
            assert_close(found.scatter.a, exact.scatter.a, 1e-10);
            assert_close(found.scatter.b, exact.scatter.b, 1e-10);
            assert_close(found.scatter.c, exact.scatter.c, 1e-10);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(elbo_matches_a_monte_carlo_estimate),
        cmocka_unit_test(elbo_never_falls_under_full_batch_steps),
        cmocka_unit_test(elbo_never_falls_under_moves),
        cmocka_unit_test(deletes_raise_the_elbo_and_spare_true_clusters),
        cmocka_unit_test(one_cluster_gives_the_conjugate_posterior),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
