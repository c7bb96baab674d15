#include "tests/core/select/trial.h"

static void error_never_rises(void **state) {
    (void)state;
    TRIAL(t);
    trial_logistic(&t, 400, 32);
    assert_error_falls(&t, "giga", 20);
}

static double dot(const double *a, const double *b, size_t length) {
    double sum = 0;
    for (size_t s = 0; s < length; s++) {
        sum += a[s] * b[s];
    }
    return sum;
}

static void final_scale_is_optimal(void **state) {
    (void)state;
    TRIAL(t);
    trial_logistic(&t, 400, 32);
    const double *target = trial_sum(&t, &t.rows);
    for (size_t size = 1; size < 20; size += 3) {
        bc_selection selection = trial_select(&t, "giga", size, size);
        const double *sum = trial_sum(&t, &selection.rows);
        assert_close(dot(sum, target, 32) / dot(sum, sum, 32), 1, 1e-10);
    }
}

/* A step reaches the target's projection on the plane of the sum and the best row, found here by
 * trying every row. */
static void takes_the_best_geodesic(void **state) {
    (void)state;
    TRIAL(t);
    trial_logistic(&t, 400, 32);
    bc_rows before = trial_select(&t, "giga", 10, 3).rows;
    const double *x = trial_sum(&t, &before), *target = trial_sum(&t, &t.rows);
    double best = 0, xx = dot(x, x, 32), xt = dot(x, target, 32), tt = dot(target, target, 32);
    for (size_t i = 0; i < t.rows.count; i++) {
        bc_rows row = bc_rows_slice(&t.rows, i, 1);
        const double *v = trial_sum(&t, &row);
        double vx = dot(v, x, 32), gain = dot(v, target, 32) - vx * xt / xx;
        best = fmax(best, gain / sqrt(dot(v, v, 32) - vx * vx / xx));
    }
    bc_rows after = trial_select(&t, "giga", 10, 4).rows;
    assert_close(trial_error(&t, &after), sqrt((tt - xt * xt / xx - best * best) / tt), 1e-9);
}

static void converges_early_on_a_gaussian(void **state) {
    (void)state;
    TRIAL(t);
    trial_gaussian(&t, 1000, 64);
    bc_selection selection = trial_select(&t, "giga", 200, 2000);
    assert_int_equal(selection.stop_reason, BC_STOP_CONVERGED);
    assert_at_most(selection.rows.count, 50);
    assert_at_most(trial_error(&t, &selection.rows), 1e-7);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(error_never_rises),
        cmocka_unit_test(final_scale_is_optimal),
        cmocka_unit_test(takes_the_best_geodesic),
        cmocka_unit_test(converges_early_on_a_gaussian),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
