/* The starts that do real work, and what the mixture refuses. */
#include "tests/support/check.h"
#include "tests/support/tables.h"

enum { ROWS = 1500, MOST_VALUES = 20 };

static void report_start(const bc_data *data, uint64_t seed, double *reported) {
    BC_SCRATCH(arena);
    bc_rows rows = all_rows(data, &arena);
    bc_random random = bc_random_stream(seed, "start", 0);
    double theta[MOST_VALUES];
    bc_error error;
    assert_ok(data->model->family->start(data->model, &rows, &random, data->runtime, theta, &error),
              error);
    bc_model_report(data->model, theta, reported);
}

static void a_linear_start_finds_tiny_noise_among_collinear_terms(void **state) {
    (void)state;
    BC_SCRATCH(arena);
    bc_table table = {.rows = ROWS};
    double *x = table_add_column(&table, &arena, "x"), *y = table_add_column(&table, &arena, "y");
    double *twice = table_add_column(&table, &arena, "twice");
    bc_random random = bc_random_stream(1, "table", 0);
    for (size_t i = 0; i < ROWS; i++) {
        x[i] = bc_random_normal(&random);
        twice[i] = 2 * x[i];
        y[i] = 7 + 3 * x[i] + 1e-8 * bc_random_normal(&random);
    }
    bc_model_spec spec = default_spec("linear");
    spec.response = "y";
    bc_data data = fit_data(&spec, &table, &arena);
    double reported[MOST_VALUES];
    report_start(&data, 0, reported);
    assert_close(reported[0], 7, 1e-9);
    assert_close(reported[1] + 2 * reported[2], 3, 1e-9);
    assert_close(reported[3] / 1e-8, 1, 0.1);
}

/* Three groups in very different units, with weights 0.2, 0.3 and 0.5 from left to right. */
static void a_mixture_start_finds_its_components_in_one_order(void **state) {
    (void)state;
    BC_SCRATCH(arena);
    bc_table table = {.rows = ROWS};
    double *x = table_add_column(&table, &arena, "x"), *y = table_add_column(&table, &arena, "y");
    bc_random random = bc_random_stream(2, "table", 0);
    const double weights[] = {0.2, 0.3, 0.5}, heights[] = {0, 12, -3}, tilts[] = {0.8, 0, -0.8};
    for (size_t i = 0; i < ROWS; i++) {
        size_t k = i % 10 < 5 ? 2 : i % 10 < 8 ? 1 : 0;
        double z = bc_random_normal(&random);
        x[i] = 10.0 * k + z;
        y[i] = 1e4 * (heights[k] + tilts[k] * z + 0.6 * bc_random_normal(&random));
    }
    bc_model_spec spec = default_spec("gaussian_mixture");
    spec.components = 3;
    for (uint64_t seed = 0; seed < 6; seed++) {
        spec.standardize = seed % 2 == 0;
        bc_data data = fit_data(&spec, &table, &arena);
        double reported[MOST_VALUES];
        report_start(&data, seed, reported);
        for (size_t k = 0; k < 3; k++) {
            assert_close(reported[k], weights[k], 0.002);
            assert_at_most(fabs(reported[3 + 2 * k] - 10.0 * k), 0.2);
            assert_at_most(fabs(reported[4 + 2 * k] / 1e4 - heights[k]), 0.2);
            assert_close(reported[9 + 3 * k], 1, 0.25);
            assert_close(reported[10 + 3 * k] / 1e4, tilts[k], 0.25);
        }
    }
}

static void a_mixture_needs_a_distinct_row_for_each_component(void **state) {
    (void)state;
    BC_SCRATCH(arena);
    bc_table table = {.rows = ROWS};
    double *x = table_add_column(&table, &arena, "x");
    x[700] = 1;
    x[ROWS - 1] = 2;
    bc_model_spec spec = default_spec("gaussian_mixture");
    spec.components = 3;
    bc_data data = fit_data(&spec, &table, &arena);
    double reported[MOST_VALUES];
    report_start(&data, 0, reported);
    for (size_t k = 0; k < 3; k++) {
        assert_close(reported[3 + k], k, 1e-9);
    }

    const bc_family *family = data.model->family;
    const bc_model *model;
    bc_strings warnings = {0};
    bc_error error;
    spec.components = 4;
    assert_refused(
        bc_model_fit(family, &spec, &table, data.runtime, &arena, &model, &warnings, &error),
        BC_ERR_FIELD, error, "have only 3");
    assert_string_equal(error.pointer, "/components");
    spec.components = 700;
    assert_refused(
        bc_model_fit(family, &spec, &table, data.runtime, &arena, &model, &warnings, &error),
        BC_ERR_LIMIT, error, "2099 parameters");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_linear_start_finds_tiny_noise_among_collinear_terms),
        cmocka_unit_test(a_mixture_start_finds_its_components_in_one_order),
        cmocka_unit_test(a_mixture_needs_a_distinct_row_for_each_component),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
