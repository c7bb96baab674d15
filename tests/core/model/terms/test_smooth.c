/* A smooth's columns, by finite differences and sums. */
#include "core/base/products.h"
#include "tests/support/check.h"
#include "tests/support/tables.h"

#include <math.h>

enum { ROWS = 4000, COLUMNS = 6 };

static bc_rows smooth_at(const bc_model *model, double from, double to, bc_arena *arena) {
    bc_table *table = BC_COPY(arena, bc_table, &(bc_table){.rows = ROWS}, 1);
    double *x = table_add_column(table, arena, "x");
    for (size_t i = 0; i < ROWS; i++) {
        x[i] = from + (to - from) * i / (ROWS - 1);
    }
    bc_runtime runtime = {0};
    bc_data data = {.model = model, .runtime = &runtime};
    bc_error error;
    assert_ok(bc_model_bind(model, table, BC_BIND_PREDICT, &runtime, arena, &data.binding, &error),
              error);
    return all_rows(&data, arena);
}

static bc_data fit_skewed(bc_table *table, bc_arena *arena) {
    *table = (bc_table){.rows = ROWS};
    double *x = table_add_column(table, arena, "x"), *y = table_add_column(table, arena, "y");
    for (size_t i = 0; i < ROWS; i++) {
        x[i] = 2000 + 10 * pow(i / (ROWS - 1.0), 2);
        y[i] = sin(x[i]);
    }
    bc_model_spec spec = default_spec("linear");
    spec.formula = "y ~ s(x, k = 8)";
    bc_data data = fit_data(&spec, table, arena);
    assert_int_equal(data.model->lists[1].term_count, COLUMNS);
    return data;
}

static const double *column_of(const bc_model *model, const bc_rows *rows, size_t term) {
    return bc_rows_column(rows, (size_t)model->terms[term].column);
}

static double curvature(const bc_model *model, const bc_rows *rows, size_t j, size_t i) {
    const double *f = column_of(model, rows, model->lists[1].first_term + j);
    return f[i - 1] - 2 * f[i] + f[i + 1];
}

static void the_penalty_is_the_coefficients_sum_of_squares(void **state) {
    (void)state;
    BC_SCRATCH(arena);
    bc_table table;
    const bc_model *model = fit_skewed(&table, &arena).model;
    bc_rows grid = smooth_at(model, 1998, 2012, &arena);
    double penalty[COLUMNS * COLUMNS] = {0};
    for (size_t k = 0; k < BC_COUNT(penalty); k++) {
        for (size_t i = 1; i + 1 < ROWS; i++) {
            penalty[k] +=
                curvature(model, &grid, k / COLUMNS, i) * curvature(model, &grid, k % COLUMNS, i);
        }
        assert_close(penalty[k] / penalty[0], k / COLUMNS == k % COLUMNS, 1e-3);
    }
    for (size_t j = 0; j < COLUMNS; j++) {
        assert_at_most(fabs(curvature(model, &grid, j, 1)), 1e-10);
        assert_at_most(fabs(curvature(model, &grid, j, ROWS - 2)), 1e-10);
    }
}

static void the_columns_are_orthogonal_and_their_variances_sum_to_one(void **state) {
    (void)state;
    BC_SCRATCH(arena);
    bc_table table;
    bc_data data = fit_skewed(&table, &arena);
    bc_rows rows = all_rows(&data, &arena);
    double variance = 0;
    for (size_t j = 2; j < 2 + COLUMNS; j++) {
        const double *column = column_of(data.model, &rows, j);
        variance += bc_dot(column, column, ROWS) / ROWS;
        for (size_t k = 0; k < j; k++) {
            assert_at_most(fabs(bc_dot(column, column_of(data.model, &rows, k), ROWS)) / ROWS,
                           1e-6);
        }
    }
    assert_close(variance, 1, 1e-9);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_penalty_is_the_coefficients_sum_of_squares),
        cmocka_unit_test(the_columns_are_orthogonal_and_their_variances_sum_to_one)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
