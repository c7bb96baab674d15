#include "core/base/arena.h"
#include "core/base/random.h"
#include "core/model/families/count_intervals.h"
#include "tests/support/check.h"

enum { DRAWS = 101 };

static double mass_up_to(double bound, const double *means) {
    double mass = 0;
    for (int k = 0; k <= bound; k++) {
        for (size_t s = 0; s < DRAWS; s++) {
            mass += exp(k * log(means[s]) - means[s] - lgamma(k + 1)) / DRAWS;
        }
    }
    return mass;
}

/* R's qpois(c(0.05, 0.95), mean). */
static void one_mean_gives_its_quantiles(void **state) {
    (void)state;
    const double cases[][3] = {{0, 0, 0}, {0.05, 0, 0},   {0.06, 0, 1},
                               {3, 1, 6}, {100, 84, 117}, {10000, 9836, 10165}};
    for (size_t c = 0; c < BC_COUNT(cases); c++) {
        double work[1], bounds[2];
        assert_true(
            bc_poisson_mixture_interval(&(bc_predictive){1, cases[c], NULL, work}, 0.05, bounds));
        assert_close(bounds[0], cases[c][1], 0);
        assert_close(bounds[1], cases[c][2], 0);
    }
}

static void each_bound_is_the_first_count_to_reach_its_mass(void **state) {
    (void)state;
    const double cases[][2] = {{0.01, 2}, {2, 1}, {48, 0.01}, {60, 0.5}, {300, 0.1}, {5000, 0.01}};
    bc_random random = bc_random_stream(0, "test", 0);
    for (size_t c = 0; c < BC_COUNT(cases); c++) {
        double means[DRAWS], work[DRAWS], bounds[2];
        for (size_t s = 0; s < DRAWS; s++) {
            means[s] = cases[c][0] * exp(cases[c][1] * bc_random_normal(&random));
        }
        assert_true(
            bc_poisson_mixture_interval(&(bc_predictive){DRAWS, means, NULL, work}, 0.05, bounds));
        for (size_t side = 0; side < 2; side++) {
            double wanted = side ? 0.95 : 0.05;
            assert_true(mass_up_to(bounds[side] - 1, means) < wanted);
            assert_true(mass_up_to(bounds[side], means) >= wanted);
        }
    }
}

static double negative_binomial_mass_up_to(double bound, const bc_predictive *mixture) {
    double mass = 0;
    for (int k = 0; k <= bound; k++) {
        for (size_t s = 0; s < DRAWS; s++) {
            double r = mixture->own[s], p = mixture->means[s] / (mixture->means[s] + r);
            mass += exp(lgamma(k + r) - lgamma(r) - lgamma(k + 1) + k * log(p) + r * log1p(-p));
        }
    }
    return mass / DRAWS;
}

static void a_negative_binomials_bounds_reach_their_mass_too(void **state) {
    (void)state;
    const double cases[][3] = {
        {0.01, 1, 0.05}, {3, 0.7, 0.05}, {40, 0.2, 0.005}, {300, 50, 0.25}, {700, 2, 0.05}};
    bc_random random = bc_random_stream(1, "test", 0);
    for (size_t c = 0; c < BC_COUNT(cases); c++) {
        double means[DRAWS], shapes[DRAWS], work[2 * DRAWS], bounds[2], tail = cases[c][2];
        for (size_t s = 0; s < DRAWS; s++) {
            means[s] = cases[c][0] * exp(0.2 * bc_random_normal(&random));
            shapes[s] = cases[c][1] * exp(0.2 * bc_random_normal(&random));
        }
        bc_predictive mixture = {DRAWS, means, shapes, work};
        assert_true(bc_negative_binomial_mixture_interval(&mixture, tail, bounds));
        for (size_t side = 0; side < 2; side++) {
            double wanted = side ? 1 - tail : tail;
            assert_true(negative_binomial_mass_up_to(bounds[side] - 1, &mixture) < wanted);
            assert_true(negative_binomial_mass_up_to(bounds[side], &mixture) >= wanted);
        }
    }
}

static void long_walks_and_underflows_are_declined(void **state) {
    (void)state;
    const double cases[][2] = {{1e6, 1e6}, {1, 800}, {1, INFINITY}, {NAN, NAN}};
    for (size_t c = 0; c < BC_COUNT(cases); c++) {
        double work[4], bounds[2];
        bc_predictive mixture = {2, cases[c], (double[]){1e9, 1e9}, work};
        assert_false(bc_poisson_mixture_interval(&mixture, 0.05, bounds));
        assert_false(bc_negative_binomial_mixture_interval(&mixture, 0.05, bounds));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_mean_gives_its_quantiles),
        cmocka_unit_test(each_bound_is_the_first_count_to_reach_its_mass),
        cmocka_unit_test(a_negative_binomials_bounds_reach_their_mass_too),
        cmocka_unit_test(long_walks_and_underflows_are_declined),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
