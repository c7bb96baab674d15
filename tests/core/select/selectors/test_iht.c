#include "tests/core/select/trial.h"

enum { PLANTED = 8, PAIRS = 150, ROWS = PLANTED + 2 * PAIRS, LENGTH = 96 };

/* All other rows cancel in pairs, so the target is the planted rows' sum. */
static void recovers_a_planted_sparse_solution(void **state) {
    (void)state;
    TRIAL(t);
    double *values = trial_noise(&t, (size_t)ROWS * LENGTH), copies[ROWS];
    for (size_t k = 0; k < (size_t)PAIRS * LENGTH; k++) {
        values[(size_t)(PLANTED + PAIRS) * LENGTH + k] = -values[k];
    }
    for (size_t i = 0; i < ROWS; i++) {
        copies[i] = i >= PAIRS && i < PAIRS + PLANTED ? (double)(i - PAIRS) + 2 : 1;
    }
    trial_matrix(&t, values, copies, ROWS, LENGTH);
    bc_selection selection = trial_select(&t, "iht", PLANTED, 80);
    bc_rows planted = bc_rows_slice(&t.rows, PAIRS, PLANTED);
    assert_same_coreset(&selection.rows, &planted, 1e-7);
    assert_int_equal(selection.stop_reason, BC_STOP_CONVERGED);
}

static void gives_its_best_iterate(void **state) {
    (void)state;
    TRIAL(t);
    trial_logistic(&t, 400, 32);
    assert_error_falls(&t, "iht", 20);
    assert_int_equal(trial_select(&t, "iht", 20, 3).stop_reason, BC_STOP_MAX_ITERATIONS);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(recovers_a_planted_sparse_solution),
        cmocka_unit_test(gives_its_best_iterate),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
