/* What all the published selectors owe their caller. */
#include "tests/core/select/trial.h"

static const char *const ALL[] = {"importance", "frank_wolfe", "giga", "iht", "sparse_vi"};
/* Those before sparse_vi need no parameters, and so take any matrix. */
enum { ON_MATRICES = 4, ROWS = 60, LENGTH = 12, ENTRIES = ROWS * LENGTH };

static void weight_three_is_three_copies(void **state) {
    (void)state;
    TRIAL(weighted);
    TRIAL(copied);
    double *values = trial_noise(&weighted, 2 * (size_t)ENTRIES), copies[ROWS];
    for (size_t i = 0; i < ROWS; i++) {
        copies[i] = i < ROWS / 2 ? 3 : 1;
        memcpy(values + ENTRIES + i * LENGTH, values + i / 2 * LENGTH, LENGTH * sizeof(double));
    }
    trial_matrix(&weighted, values, copies, ROWS, LENGTH);
    trial_matrix(&copied, values, NULL, 2 * (size_t)ROWS, LENGTH);
    for (size_t k = 0; k < ON_MATRICES; k++) {
        bc_selection actual = trial_select(&copied, ALL[k], 8, 80);
        bc_selection expected = trial_select(&weighted, ALL[k], 8, 80);
        assert_same_coreset(&actual.rows, &expected.rows, 0);
    }
}

static void one_repeated_row_is_its_own_coreset(void **state) {
    (void)state;
    TRIAL(t);
    double *values = trial_noise(&t, ENTRIES);
    for (size_t k = LENGTH; k < ENTRIES; k++) {
        values[k] = values[k % LENGTH];
    }
    trial_matrix(&t, values, NULL, ROWS, LENGTH);
    for (size_t k = 0; k < ON_MATRICES; k++) {
        bc_selection selection = trial_select(&t, ALL[k], 8, 80);
        assert_int_equal(selection.rows.count, 1);
        assert_close(selection.rows.weights[0], ROWS, 1e-12);
    }
}

static void zero_and_saturated_rows_are_never_chosen(void **state) {
    (void)state;
    TRIAL(t);
    double *values = trial_noise(&t, ENTRIES);
    for (size_t k = 0; k < ENTRIES / 2; k++) {
        values[k] *= k < ENTRIES / 4 ? 0 : 1e-280;
    }
    trial_matrix(&t, values, NULL, ROWS, LENGTH);
    for (size_t k = 0; k < ON_MATRICES; k++) {
        assert_true(trial_select(&t, ALL[k], 20, 200).rows.ids[0] >= ROWS / 2);
    }
}

static void vectors_that_are_all_zero_give_one_row(void **state) {
    (void)state;
    TRIAL(t);
    double values[ENTRIES];
    for (size_t k = 0; k < ENTRIES; k++) {
        values[k] = -floor((double)k / LENGTH);
    }
    trial_matrix(&t, values, NULL, ROWS, LENGTH);
    for (size_t k = 0; k < ON_MATRICES; k++) {
        bc_selection selection = trial_select(&t, ALL[k], 8, 80);
        assert_int_equal(selection.rows.count, 1);
        assert_int_equal(selection.stop_reason, BC_STOP_CONVERGED);
    }
}

static void a_huge_row_keeps_its_weight(void **state) {
    (void)state;
    TRIAL(t);
    trial_matrix(&t, trial_noise(&t, ENTRIES), NULL, ROWS, LENGTH);
    for (size_t s = 0; s < LENGTH; s++) {
        bc_rows_column(&t.rows, s)[0] *= 1e200;
    }
    t.data = bc_data_of_rows(&t.data, &t.rows);
    for (size_t k = 0; k < ON_MATRICES; k++) {
        /* IHT converges linearly, and takes about 400 iterations. */
        bc_selection selection = trial_select(&t, ALL[k], 8, 800);
        assert_int_equal(selection.rows.ids[0], 0);
        assert_at_most(trial_error(&t, &selection.rows), 1e-12);
    }
}

static void the_least_memory_gives_the_same_numbers(void **state) {
    (void)state;
    TRIAL(t);
    trial_logistic(&t, 1500, 40);
    for (size_t k = 0; k < BC_COUNT(ALL); k++) {
        t.runtime.memory_budget = 0;
        bc_selection expected = trial_select(&t, ALL[k], 10, 15);
        size_t least, wanted;
        bc_selector_named(ALL[k])->memory(t.data.model, bc_data_count(&t.data), 10, 40, &least,
                                          &wanted);
        for (size_t half = 0; half < 2; half++) {
            t.runtime.memory_budget = least + half * (wanted - least) / 2;
            bc_selection actual = trial_select(&t, ALL[k], 10, 15);
            assert_same_coreset(&actual.rows, &expected.rows, 0);
        }
    }
}

typedef struct {
    bc_monitor monitor;
    size_t calls_left;
} countdown;

static bool count_down(bc_monitor *self) {
    countdown *clock = (countdown *)self;
    return clock->calls_left > 0 && clock->calls_left-- > 0;
}

static void can_be_cancelled_at_every_checkpoint(void **state) {
    (void)state;
    TRIAL(t);
    trial_logistic(&t, 100, 16);
    t.problem.size = t.problem.max_iterations = 3;
    countdown clock = {.monitor = {.proceed = count_down}};
    t.runtime.monitor = &clock.monitor;
    for (size_t k = 0; k < BC_COUNT(ALL); k++) {
        bc_status status = BC_ERR_CANCELLED;
        size_t allowed = 0;
        for (; status == BC_ERR_CANCELLED; allowed++) {
            bc_selection selection;
            bc_error error;
            clock.calls_left = allowed;
            status = bc_selector_named(ALL[k])->select(&t.problem, &t.arena, &selection, &error);
        }
        assert_int_equal(status, BC_OK);
        assert_true(allowed > 3);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(weight_three_is_three_copies),
        cmocka_unit_test(one_repeated_row_is_its_own_coreset),
        cmocka_unit_test(zero_and_saturated_rows_are_never_chosen),
        cmocka_unit_test(vectors_that_are_all_zero_give_one_row),
        cmocka_unit_test(a_huge_row_keeps_its_weight),
        cmocka_unit_test(the_least_memory_gives_the_same_numbers),
        cmocka_unit_test(can_be_cancelled_at_every_checkpoint),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
