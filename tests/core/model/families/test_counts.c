#include "core/model/families/counts.h"
#include "core/model/special.h"
#include "tests/support/check.h"

enum { DRAWS = 20000, MOST = 2000 };

/* The Kolmogorov distance from a distribution on 0 … MOST, against its 1e-4 critical value. */
static void check_distribution(const double *seen, const double *log_masses) {
    double gap = 0, drawn = 0;
    for (size_t k = 0; k <= MOST; k++) {
        gap += seen[k] / DRAWS - exp(log_masses[k]);
        drawn += seen[k];
        assert_at_most(fabs(gap), 2.23 / sqrt(DRAWS));
    }
    assert_close(drawn, DRAWS, 0);
}

static void tally(double *seen, double count) {
    assert_true(count >= 0 && count <= MOST && count == floor(count));
    seen[(size_t)count]++;
}

static void poisson_draws_follow_their_distribution(void **state) {
    (void)state;
    const double means[] = {0.05, 3.3, 39.5, 41.7, 1200};
    bc_random random = bc_random_stream(1, "counts", 0);
    for (size_t m = 0; m < BC_COUNT(means); m++) {
        double seen[MOST + 1] = {0}, log_masses[MOST + 1];
        for (size_t i = 0; i < DRAWS; i++) {
            tally(seen, bc_random_poisson(&random, means[m]));
        }
        for (size_t k = 0; k <= MOST; k++) {
            log_masses[k] = k * log(means[m]) - means[m] - bc_log_gamma(k + 1.0);
        }
        check_distribution(seen, log_masses);
    }
}

static void binomial_draws_follow_their_distribution(void **state) {
    (void)state;
    const double cases[][2] = {{1, 0.3}, {12, 0.9}, {90, 0.5}, {2000, 0.01}, {2000, 0.7}};
    bc_random random = bc_random_stream(2, "counts", 0);
    for (size_t c = 0; c < BC_COUNT(cases); c++) {
        double n = cases[c][0], p = cases[c][1], seen[MOST + 1] = {0}, log_masses[MOST + 1];
        for (size_t i = 0; i < DRAWS; i++) {
            tally(seen, bc_random_binomial(&random, n, p));
        }
        for (size_t k = 0; k <= MOST; k++) {
            double ways = bc_log_gamma(n + 1) - bc_log_gamma(k + 1.0) - bc_log_gamma(n - k + 1);
            log_masses[k] = k > n ? -INFINITY : ways + k * log(p) + (n - k) * log1p(-p);
        }
        check_distribution(seen, log_masses);
    }
}

static void negative_binomial_draws_follow_their_distribution(void **state) {
    (void)state;
    const double cases[][2] = {{0.05, 2}, {3.3, 0.7}, {39, 1e4}, {10, 0.1}, {60, 3}};
    bc_random random = bc_random_stream(4, "counts", 0);
    for (size_t c = 0; c < BC_COUNT(cases); c++) {
        double mean = cases[c][0], r = cases[c][1], seen[MOST + 1] = {0}, log_masses[MOST + 1];
        for (size_t i = 0; i < DRAWS; i++) {
            tally(seen, bc_random_negative_binomial(&random, mean, r));
        }
        for (size_t k = 0; k <= MOST; k++) {
            double ways = bc_log_gamma(k + r) - bc_log_gamma(r) - bc_log_gamma(k + 1.0);
            log_masses[k] = ways + k * log(mean / (mean + r)) - r * log1p(mean / r);
        }
        check_distribution(seen, log_masses);
    }
}

static void extreme_draws_end(void **state) {
    (void)state;
    bc_random random = bc_random_stream(3, "counts", 0);
    assert_close(bc_random_poisson(&random, 0), 0, 0);
    assert_true(bc_random_poisson(&random, INFINITY) == INFINITY);
    assert_close(bc_random_binomial(&random, 7, 0), 0, 0);
    assert_close(bc_random_binomial(&random, 7, 1), 7, 0);
    for (int power = 12; power < 300; power += 7) {
        double large = pow(10, power);
        assert_close(bc_random_poisson(&random, large), large, 1e-5);
        assert_close(bc_random_binomial(&random, large, 0.25), large / 4, 1e-5);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(poisson_draws_follow_their_distribution),
        cmocka_unit_test(binomial_draws_follow_their_distribution),
        cmocka_unit_test(negative_binomial_draws_follow_their_distribution),
        cmocka_unit_test(extreme_draws_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
