#include "core/assess/psis.h"
#include "core/base/random.h"
#include "tests/support/check.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST_DRAWS = 4000 };
static double values[MOST_DRAWS];

static bc_left_out leave_out(size_t draws, double share) {
    BC_SCRATCH(arena);
    bc_psis room = bc_psis_new(&arena, draws);
    assert_false(arena.failed);
    return bc_psis_leave_out(&room, values, share);
}

/* loo_values.R has the same steps, and loo 2.5.1 gave the file. */
static void matches_r_with_light_and_heavy_tails_and_with_ties(void **state) {
    (void)state;
    FILE *file = fopen("tests/core/assess/loo_values.txt", "re");
    assert_non_null(file);
    size_t cases = 0;
    for (char line[200]; fgets(line, sizeof line, file); cases++) {
        char *rest = line;
        size_t draws = strtoul(rest, &rest, 10);
        double scale = strtod(rest, &rest), grid = strtod(rest, &rest);
        uint64_t lehmer = 1;
        for (size_t s = 0; s < draws; s++) {
            lehmer = lehmer * 48271 % 2147483647;
            double uniform = lehmer / 2147483647.0, z = log(uniform / (1 - uniform));
            values[s] = -pow(1 + scale * (grid > 0 ? floor(z * grid) / grid : z), 2);
        }
        bc_left_out found = leave_out(draws, 1);
        assert_close(found.elpd, strtod(rest, &rest), 1e-9);
        assert_close(found.lpd - found.elpd, strtod(rest, &rest), 1e-9);
        double k = strtod(rest, &rest);
        assert_close(fmin(found.pareto_k, 1e6), fmin(k, 1e6), 1e-8);
    }
    fclose(file);
    assert_int_equal(cases, 40);
}

/* With y ~ N(θ, 1) and θ ~ N(0, v) given all rows, taking out a share a of y leaves θ normal with
 * precision 1/v - a, about -a y over that. */
static void leaves_out_a_share_of_a_normal_row(void **state) {
    (void)state;
    const double y = 2, variance = 0.05, shares[] = {1, 0.4};
    bc_random random = bc_random_stream(1, "test", 0);
    for (size_t s = 0; s < MOST_DRAWS; s += 2) {
        double theta = sqrt(variance) * bc_random_normal(&random);
        values[s] = -pow(y - theta, 2) / 2;
        values[s + 1] = -pow(y + theta, 2) / 2;
    }
    for (size_t k = 0; k < BC_COUNT(shares); k++) {
        double precision = 1 / variance - shares[k], spread = 1 + 1 / precision;
        double miss = y + shares[k] * y / precision;
        assert_close(leave_out(MOST_DRAWS, shares[k]).elpd,
                     -(miss * miss / spread + log(spread)) / 2, 0.005);
    }
}

static void a_constant_row_is_exact_and_an_impossible_one_is_flagged(void **state) {
    (void)state;
    for (size_t s = 0; s < 100; s++) {
        values[s] = -3;
    }
    bc_left_out found = leave_out(100, 1);
    assert_true(found.elpd == -3 && isnan(found.pareto_k));
    values[7] = -INFINITY;
    found = leave_out(100, 1);
    assert_true(found.elpd == -INFINITY && found.pareto_k == INFINITY);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(matches_r_with_light_and_heavy_tails_and_with_ties),
        cmocka_unit_test(leaves_out_a_share_of_a_normal_row),
        cmocka_unit_test(a_constant_row_is_exact_and_an_impossible_one_is_flagged),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
