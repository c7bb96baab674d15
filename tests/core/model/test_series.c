/* The series against each row evaluated in full, near the draws' centre and far from it. */
#include "core/model/evaluate.h"
#include "core/model/series.h"
#include "tests/support/check.h"
#include "tests/support/tables.h"

#include <math.h>

enum { ROWS = 100003, DRAWS = 19, DIMENSION = 3 };

static void compare(const char *family, double spread, double tolerance) {
    BC_SCRATCH(arena);
    bc_random random = bc_random_stream(1, "test", 0);
    bc_table table = {.rows = ROWS};
    double *x = table_add_column(&table, &arena, "x"), *z = table_add_column(&table, &arena, "z");
    double *y = table_add_column(&table, &arena, "y"), *w = table_add_column(&table, &arena, "w");
    for (size_t i = 0; i < ROWS; i++) {
        x[i] = bc_random_normal(&random);
        z[i] = bc_random_uniform(&random);
        y[i] = bc_random_normal(&random) < x[i] - 1;
        w[i] = 0.5 + z[i];
    }
    bc_model_spec spec = default_spec(family);
    spec.formula = "y ~ x + z + offset(z)";
    spec.weights = "w";
    bc_data data = fit_data(&spec, &table, &arena);
    double thetas[DRAWS * DIMENSION], sums[DRAWS], exact;
    for (size_t k = 0; k < BC_COUNT(thetas); k++) {
        thetas[k] = (double)(k % DIMENSION) / 2 - 1 + spread * bc_random_normal(&random);
    }
    bc_error error;
    assert_true(bc_series_applies(&data, DRAWS) && !bc_series_applies(&data, 1));
    assert_ok(bc_log_likelihood_sums(&data, thetas, DRAWS, sums, &error), error);
    for (size_t s = 0; s < DRAWS; s++) {
        assert_ok(bc_log_likelihood_sums(&data, thetas + s * DIMENSION, 1, &exact, &error), error);
        assert_at_most(fabs(sums[s] - exact), tolerance);
    }
}

static void the_series_gives_each_draws_log_likelihood(void **state) {
    (void)state;
    const char *const families[] = {"logistic", "poisson"};
    for (size_t f = 0; f < BC_COUNT(families); f++) {
        compare(families[f], 0.005, 2e-4);
        compare(families[f], 0.06, 5e-3);
        compare(families[f], 1, 5e-3);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_series_gives_each_draws_log_likelihood),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
