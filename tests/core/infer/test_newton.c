#include "core/infer/newton.h"
#include "tests/support/check.h"
#include "tests/support/tables.h"

enum { ROWS = 1024, COLUMNS = 140 };

/* The largest error of a pivot after a climb with a tolerance, as a share of the exact one. The
 * first column is `apart` times noise, plus the next `parts`, which fall in size by ten times each.
 */
static double pivot_error(size_t parts, double apart, double scale) {
    BC_SCRATCH(arena);
    bc_table table = {.rows = ROWS};
    bc_random random = bc_random_stream(1, "wide", 0);
    double *y = table_add_column(&table, &arena, "y"), *total = NULL;
    for (size_t j = 0; j < COLUMNS; j++) {
        double *x = table_add_column(&table, &arena, bc_arena_printf(&arena, "x%zu", j));
        bool part = j >= 1 && j <= parts;
        double size = scale * (part ? pow(0.1, (double)j - 1) : (j == 0 ? apart : 1));
        total = j == 0 ? x : total;
        for (size_t i = 0; i < ROWS; i++) {
            x[i] = size * bc_random_normal(&random);
            total[i] += part ? x[i] : 0;
            y[i] = (double)(i % 2);
        }
    }
    bc_model_spec spec = default_spec("logistic");
    spec.response = "y";
    spec.prior_scale = 1e4 / scale;
    spec.standardize = scale == 1;
    bc_data data = fit_data(&spec, &table, &arena);
    double start[COLUMNS + 1] = {0}, found[COLUMNS + 1], expected[COLUMNS + 1], most = 0;
    bc_newton climbed, exact;
    bc_error error;
    assert_ok(bc_newton_climb(&data, start, 1e-4, &arena, &climbed, &error), error);
    assert_true(climbed.converged && climbed.positive);
    assert_ok(bc_newton_at(&data, climbed.theta, &arena, &exact, &error), error);
    bc_factor_diagonal(&climbed.factor, found);
    bc_factor_diagonal(&exact.factor, expected);
    for (size_t j = 0; j <= COLUMNS; j++) {
        most = fmax(most, fabs(found[j] / expected[j] - 1));
    }
    return most;
}

static void a_wide_curvature_is_rough_unless_terms_are_nearly_collinear(void **state) {
    (void)state;
    double rough = pivot_error(1, 1, 1);
    assert_true(rough > 0);
    assert_at_most(rough, 1e-6);
    assert_true(pivot_error(1, 1e-4, 1) == 0);
    assert_true(pivot_error(1, 1, 1e-22) == 0);
    assert_true(pivot_error(3, 1e-3, 1) == 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_wide_curvature_is_rough_unless_terms_are_nearly_collinear)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
