#include "core/model/elementary.h"
#include "tests/support/check.h"

#include <float.h>

enum { POINTS = 20001 };

typedef struct {
    double x[POINTS], exp[POINTS], chance[POINTS], log_chance[POINTS], log[POINTS], rest[POINTS];
    double log1p_above[POINTS], log1p_below[POINTS];
} sweep;

BC_KERNEL static void evaluate(sweep *all) {
#pragma omp simd
    for (size_t i = 0; i < POINTS; i++) {
        all->exp[i] = bc_exp(all->x[i]);
        all->chance[i] = bc_chance(all->x[i]);
        all->log_chance[i] = bc_log_chance(all->x[i]);
        all->log[i] = bc_log(all->exp[i]);
        all->rest[i] = bc_one_less_exp(-fabs(all->x[i]));
        all->log1p_above[i] = bc_log1p(all->exp[i]);
        all->log1p_below[i] = bc_log1p(-all->exp[i] / (2 + 2 * all->exp[i]));
    }
}

static void relative_errors_are_at_rounding_level(void **state) {
    (void)state;
    static sweep all;
    for (size_t i = 0; i < POINTS; i++) {
        all.x[i] = 700 * pow(2.0 * i / (POINTS - 1) - 1, 5);
    }
    evaluate(&all);
    for (size_t i = 0; i < POINTS; i++) {
        long double x = all.x[i];
        double tolerance = (4 + fabs(all.x[i])) * DBL_EPSILON;
        assert_close(all.exp[i] / expl(x), 1, tolerance);
        assert_close(all.chance[i] * (1 + expl(-x)), 1, tolerance);
        assert_close(all.log_chance[i] / -log1pl(expl(-x)), 1, tolerance);
        assert_at_most(fabsl(all.log[i] - logl(all.exp[i])), 4 * DBL_EPSILON * fabs(all.log[i]));
        assert_at_most(fabsl(all.rest[i] + expm1l(-fabsl(x))), 4 * DBL_EPSILON * all.rest[i]);
        assert_close(all.log1p_above[i] / log1pl(all.exp[i]), 1, 4 * DBL_EPSILON);
        assert_close(all.log1p_below[i] / log1pl(-all.exp[i] / (2 + 2 * all.exp[i])), 1,
                     4 * DBL_EPSILON);
    }
}

static void extremes_saturate_and_nan_spreads(void **state) {
    (void)state;
    const double far[] = {710, 1e4, 1e18, 1e300, INFINITY};
    for (size_t i = 0; i < sizeof far / sizeof *far; i++) {
        assert_true(bc_exp(far[i]) == INFINITY && bc_exp(-far[i]) == 0);
        assert_true(bc_chance(far[i]) == 1 && bc_chance(-far[i]) == 0);
        assert_true(bc_log_chance(far[i]) == 0 && bc_log_chance(-far[i]) == -far[i]);
    }
    assert_true(isnan(bc_exp(NAN)) && isnan(bc_chance(NAN)) && isnan(bc_log_chance(NAN)));
    assert_true(isnan(bc_log_chance_of(1, 2, NAN)));
    assert_true(bc_log(0) == -INFINITY && bc_log(INFINITY) == INFINITY && isnan(bc_log(NAN)));
    assert_true(bc_log1p(-1) == -INFINITY && bc_log1p(INFINITY) == INFINITY && bc_log1p(0) == 0);
    assert_true(isnan(bc_log1p(-1.5)) && isnan(bc_log1p(-INFINITY)) && isnan(bc_log1p(NAN)));
    assert_close(bc_log1p(-1 + 0x1p-53), -53 * M_LN2, 4 * DBL_EPSILON);
    const double ones[] = {1, 1, 1};
    assert_close(bc_weighted_logs(ones, (double[]){1e300, 1e300, 1e-7}, 3), 593 * log(10), 1e-15);
    assert_true(bc_weighted_logs(ones, (double[]){2, 0, 3}, 3) == -INFINITY);
    assert_true(isnan(bc_weighted_logs(ones, (double[]){2, NAN, 3}, 3)));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(relative_errors_are_at_rounding_level),
        cmocka_unit_test(extremes_saturate_and_nan_spreads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
