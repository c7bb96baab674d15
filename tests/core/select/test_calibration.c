#include "core/select/algorithms.h"
#include "core/select/calibration.h"
#include "tests/support/check.h"
#include "tests/support/tables.h"

enum { COUNT = 8 };

/* Stratum 1 has a row that is certain, one that was not chosen, and four that stand for 10 each. */
static void calibrate(bc_row_error total, double *factors, bc_row_error *sum) {
    const double before[COUNT] = {1, 0, 10, 10, 10, 10, 5, 0};
    const bc_row_error errors[COUNT] = {{9, 9},  {1, 1},   {1, 0.5}, {1, -0.5},
                                        {-1, 1}, {0.5, 1}, {0, 0},   {1, 1}};
    bc_candidate items[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        items[i] = (bc_candidate){.stratum = i < 6 ? 1 : 2 * (i - 6), .error = errors[i]};
        factors[i] = before[i];
    }
    bc_row_error totals[] = {{1, 1}, total, {1, 1}};
    bc_error error;
    bc_candidates candidates = {items, COUNT, .strata = BC_COUNT(totals), .totals = totals};
    assert_ok(bc_calibrate(candidates, factors, &error), error);
    *sum = (bc_row_error){0};
    for (size_t i = 0; i < COUNT; i++) {
        bool free = i >= 2 && i < 6;
        assert_true(free ? factors[i] > 2.49 && factors[i] < 40.01 : factors[i] == before[i]);
        sum->odd += i < 6 ? factors[i] * errors[i].odd : 0;
        sum->even += i < 6 ? factors[i] * errors[i].even : 0;
    }
}

static void a_stratum_meets_its_totals_within_the_limits(void **state) {
    (void)state;
    double factors[COUNT];
    bc_row_error sum;
    calibrate((bc_row_error){24, 29}, factors, &sum);
    assert_close(factors[2], 10, 1e-12);
    calibrate((bc_row_error){32, 24}, factors, &sum);
    assert_close(sum.odd, 32, 0.01);
    assert_close(sum.even, 24, 0.01);
    calibrate((bc_row_error){-1e6, 0}, factors, &sum);
    assert_true(sum.odd < 20);
    calibrate((bc_row_error){NAN, INFINITY}, factors, &sum);
    assert_close(sum.odd, 24, 1e-12);
}

/* Without calibration, the KL is 0.0065. */
static void four_rows_a_level_carry_a_large_factor(void **state) {
    (void)state;
    enum { ROWS = 40000, LEVELS = 200 };
    BC_SCRATCH(arena);
    bc_table table = {.rows = ROWS};
    double *x = table_add_column(&table, &arena, "x"), *g = table_add_column(&table, &arena, "g");
    double *y = table_add_column(&table, &arena, "y");
    bc_random random = bc_random_stream(1, "levels", 0);
    for (size_t i = 0; i < ROWS; i++) {
        x[i] = bc_random_normal(&random);
        g[i] = (double)(i % LEVELS);
        y[i] = bc_random_uniform(&random) < 1 / (1 + exp(1.5 - x[i] / 2 - sin(g[i]) / 2));
    }
    bc_model_spec spec = default_spec("logistic");
    spec.response = "y";
    spec.categorical = name_list(&arena, "g", NULL);
    bc_data data = fit_data(&spec, &table, &arena);
    bc_coreset_settings settings = {.algorithm = BC_CORRECTED, .size = (size_t)4 * LEVELS};
    bc_coreset coreset;
    bc_error error;
    assert_ok(bc_coreset_build(&data, &settings, &arena, &coreset, &error), error);
    assert_at_most(coreset.quality.kl, 0.003);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stratum_meets_its_totals_within_the_limits),
        cmocka_unit_test(four_rows_a_level_carry_a_large_factor)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
