#include "core/select/steep_rows.h"
#include "tests/core/infer/known_posteriors.h"
#include "tests/support/check.h"
#include "tests/support/tables.h"

#include <math.h>

enum { DRAWS = 16 };

/* The first row has x = `wild`, on the side that its outcome agrees with. */
static bool is_steep(const char *family, const char *formula, int64_t rows, double noise,
                     double wild) {
    BC_SCRATCH(arena);
    bc_random random = bc_random_stream(1, "test", 0);
    bc_table table = {.rows = rows};
    double *x = table_add_column(&table, &arena, "x"), *y = table_add_column(&table, &arena, "y");
    double *hit = table_add_column(&table, &arena, "hit");
    double *cut = table_add_column(&table, &arena, "cut");
    for (int64_t i = 0; i < rows; i++) {
        x[i] = bc_random_normal(&random);
        y[i] = exp(x[i] + noise * bc_random_normal(&random));
        hit[i] = y[i] > 1;
    }
    x[0] = wild, y[0] = hit[0] = cut[0] = 1;
    bc_model_spec spec = default_spec(family);
    spec.formula = formula;
    bc_data data = fit_data(&spec, &table, &arena);
    bc_laplace laplace = fitted_laplace(&data, &arena);
    bc_draws draws = bc_draws_new(&arena, data.model, DRAWS);
    bc_laplace_draw(&laplace, &random, DRAWS, draws.thetas);
    bool steep = false;
    double sums[DRAWS];
    bc_error error;
    assert_ok(bc_sums_and_steep_rows(&data, laplace.mode, &draws, &steep, &error), error);
    assert_ok(bc_log_likelihood_sums(&data, draws.thetas, DRAWS, sums, &error), error);
    assert_memory_equal(draws.sums, sums, sizeof sums);
    return steep;
}

static void a_wild_value_makes_its_row_steep(void **state) {
    (void)state;
    for (int64_t rows = 10000; rows <= 100000; rows *= 10) {
        assert_false(is_steep("logistic", "hit ~ x", rows, 2, 5));
        assert_true(is_steep("logistic", "hit ~ x", rows, 2, 3000));
    }
}

/* In both, the wild row's spread is 0.1. */
static void a_censored_row_is_steep_beside_sigma(void **state) {
    (void)state;
    assert_false(is_steep("lognormal", "y | cens(cut) ~ x", 10000, 1, 10));
    assert_true(is_steep("lognormal", "y | cens(cut) ~ x", 10000, 0.01, 1000));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_wild_value_makes_its_row_steep),
        cmocka_unit_test(a_censored_row_is_steep_beside_sigma),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
