#include "tests/core/select/trial.h"

enum { ROWS = 6, LENGTH = 4, SIZE = 3, SEEDS = 4000 };

static void weights_are_unbiased(void **state) {
    (void)state;
    TRIAL(t);
    const double copies[ROWS] = {1, 3, 1, 0.5, 2, 1};
    trial_matrix(&t, trial_noise(&t, (size_t)ROWS * LENGTH), copies, ROWS, LENGTH);
    double means[ROWS] = {0};
    for (t.problem.seed = 0; t.problem.seed < SEEDS; t.problem.seed++) {
        bc_rows rows = trial_select(&t, "importance", SIZE, SIZE).rows;
        for (size_t k = 0; k < rows.count; k++) {
            means[rows.ids[k]] += rows.weights[k] / SEEDS;
        }
    }
    for (size_t i = 0; i < ROWS; i++) {
        /* A row's count is binomial, with its share of the total norm as the chance. */
        bc_rows row = bc_rows_slice(&t.rows, i, 1);
        double chance = trial_total_norm(&t, &row) / trial_total_norm(&t, &t.rows);
        double standard_error = sqrt((1 - chance) / (chance * SIZE * SEEDS));
        assert_close(means[i] / copies[i], 1, 4 * standard_error);
    }
}

static void every_draw_carries_an_equal_share_of_the_norm(void **state) {
    (void)state;
    TRIAL(t);
    trial_logistic(&t, 500, 16);
    bc_selection selection = trial_select(&t, "importance", 40, 400);
    assert_int_equal(selection.stop_reason, BC_STOP_SIZE);
    double share = trial_total_norm(&t, &t.rows) / 40, draws = 0;
    for (size_t k = 0; k < selection.rows.count; k++) {
        bc_rows row = bc_rows_slice(&selection.rows, k, 1);
        double count = trial_total_norm(&t, &row) / share;
        assert_close(count, round(count), 1e-9);
        draws += count;
    }
    assert_close(draws, 40, 1e-9);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(weights_are_unbiased),
        cmocka_unit_test(every_draw_carries_an_equal_share_of_the_norm),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
