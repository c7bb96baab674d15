#include "core/base/arena.h"
#include "core/base/random.h"
#include "core/model/families/poisson_interval.h"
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
        assert_true(bc_poisson_mixture_interval(cases[c], 1, work, bounds));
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
        assert_true(bc_poisson_mixture_interval(means, DRAWS, work, bounds));
        for (size_t side = 0; side < 2; side++) {
            double wanted = side ? 0.95 : 0.05;
            assert_true(mass_up_to(bounds[side] - 1, means) < wanted);
            assert_true(mass_up_to(bounds[side], means) >= wanted);
        }
    }
}

static void long_walks_and_underflows_are_declined(void **state) {
    (void)state;
    const double cases[][2] = {{1e6, 1e6}, {1, 800}, {1, INFINITY}, {NAN, NAN}};
    for (size_t c = 0; c < BC_COUNT(cases); c++) {
        double work[2], bounds[2];
        assert_false(bc_poisson_mixture_interval(cases[c], 2, work, bounds));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_mean_gives_its_quantiles),
        cmocka_unit_test(each_bound_is_the_first_count_to_reach_its_mass),
        cmocka_unit_test(long_walks_and_underflows_are_declined),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
