#include "tests/core/select/trial.h"

static void stays_on_its_polytope(void **state) {
    (void)state;
    TRIAL(t);
    trial_logistic(&t, 400, 32);
    double total = trial_total_norm(&t, &t.rows);
    for (size_t iterations = 1; iterations < 200; iterations *= 2) {
        bc_selection selection = trial_select(&t, "frank_wolfe", 20, iterations);
        assert_close(trial_total_norm(&t, &selection.rows), total, 1e-11);
    }
}

static void error_never_rises(void **state) {
    (void)state;
    TRIAL(t);
    trial_logistic(&t, 400, 32);
    assert_error_falls(&t, "frank_wolfe", 20);
}

/* After an exact line search, the residual is orthogonal to the step. */
static void line_search_is_exact(void **state) {
    (void)state;
    TRIAL(t);
    trial_logistic(&t, 400, 32);
    bc_rows fifth = trial_select(&t, "frank_wolfe", 20, 5).rows;
    bc_rows sixth = trial_select(&t, "frank_wolfe", 20, 6).rows;
    const double *from = trial_sum(&t, &fifth), *to = trial_sum(&t, &sixth);
    const double *target = trial_sum(&t, &t.rows);
    double product = 0, squares = 0;
    for (size_t s = 0; s < 32; s++) {
        product += (to[s] - from[s]) * (target[s] - to[s]);
        squares += (to[s] - from[s]) * (to[s] - from[s]);
    }
    assert_close(product / squares, 0, 1e-9);
}

static void says_what_stopped_it(void **state) {
    (void)state;
    TRIAL(t);
    trial_logistic(&t, 400, 32);
    assert_int_equal(trial_select(&t, "frank_wolfe", 10, 100).stop_reason, BC_STOP_SIZE);
    assert_int_equal(trial_select(&t, "frank_wolfe", 10, 4).stop_reason, BC_STOP_MAX_ITERATIONS);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stays_on_its_polytope),
        cmocka_unit_test(error_never_rises),
        cmocka_unit_test(line_search_is_exact),
        cmocka_unit_test(says_what_stopped_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
