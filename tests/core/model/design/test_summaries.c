/* A fit that takes figures from the columns' summaries equals one that reads the rows. */
#include "core/model/design/design.h"
#include "tests/support/check.h"
#include "tests/support/tables.h"

enum { ROWS = 3000 };

static bc_table new_table(bc_arena *arena) {
    bc_table table = {.rows = ROWS};
    const char *const names[] = {"x", "far", "flag", "count", "w", "real", "fraction"};
    double *values[BC_COUNT(names)], gaps[ROWS];
    for (size_t c = 0; c < BC_COUNT(names); c++) {
        values[c] = table_add_column(&table, arena, names[c]);
    }
    for (size_t i = 0; i < ROWS; i++) {
        double t = (double)i;
        values[0][i] = sin(t) + t / ROWS;
        values[1][i] = 1e6 + cos(3 * t);
        values[2][i] = i > 700 && i % 7 == 0;
        values[3][i] = (double)(i % 5);
        values[4][i] = floor(t / 1000);
        values[5][i] = t * t / ROWS;
        values[6][i] = i == 9 ? 0.5 : (double)(i % 2);
        gaps[i] = i < 500 ? NAN : cos(t);
    }
    table_add_numbers(&table, arena, "gaps", gaps);
    return table;
}

static bc_column_summary summary_of(const double *values) {
    bc_column_summary made = {.least = INFINITY, .most = -INFINITY, .whole = true};
    long double count = 0, sum = 0, squares = 0;
    for (size_t i = 0; i < ROWS; i++) {
        if (!isnan(values[i])) {
            made.least = fmin(made.least, values[i]);
            made.most = fmax(made.most, values[i]);
            made.whole &= values[i] == floor(values[i]);
            count++;
            sum += values[i];
        }
    }
    made.mean = (double)(sum / count);
    for (size_t i = 0; i < ROWS; i++) {
        squares += isnan(values[i]) ? 0 : (values[i] - made.mean) * (values[i] - made.mean);
    }
    made.sd = sqrt((double)(squares / count));
    return made;
}

static bc_table summarised(bc_table table, bc_arena *arena) {
    bc_column *columns = BC_COPY(arena, bc_column, table.columns, table.column_count);
    for (size_t c = 0; c < table.column_count; c++) {
        bc_column_summary summary = summary_of(columns[c].values);
        columns[c].summary = BC_COPY(arena, bc_column_summary, &summary, 1);
    }
    table.columns = columns;
    return table;
}

static void assert_same_fit(const bc_model_spec *spec, const bc_table *one, const bc_table *other,
                            bc_arena *arena) {
    const bc_table_summary *a = &fit_data(spec, one, arena).model->design->summary;
    const bc_table_summary *b = &fit_data(spec, other, arena).model->design->summary;
    assert_int_equal(a->rows, b->rows);
    assert_int_equal(a->cell_count, b->cell_count);
    for (size_t cell = 0; cell < a->cell_count; cell++) {
        assert_close(b->cells[cell].mean, a->cells[cell].mean, 1e-12);
        assert_close(b->cells[cell].sd, a->cells[cell].sd, 1e-9);
    }
    assert_close(b->response.mean, a->response.mean, 1e-12);
    assert_close(b->response.sd, a->response.sd, 1e-12);
    for (size_t v = 0; v < a->variable_count; v++) {
        assert_int_equal(a->levels[v].count, b->levels[v].count);
        for (size_t l = 0; l < a->levels[v].count; l++) {
            assert_string_equal(a->levels[v].items[l], b->levels[v].items[l]);
        }
    }
}

static bc_model_spec spec_of(const char *family, const char *formula) {
    bc_model_spec spec = default_spec(family);
    spec.formula = formula;
    return spec;
}

static void summaries_change_no_fit(void **state) {
    (void)state;
    BC_SCRATCH(arena);
    bc_table table = new_table(&arena), stored = summarised(table, &arena);
    const char *const cases[][2] = {{"logistic", "flag ~ x + far"},
                                    {"logistic", "flag ~ x + gaps"},
                                    {"poisson", "count ~ x * factor(flag) + factor(fraction)"},
                                    {"linear", "real ~ x * far + I(x^2) + flag"},
                                    {"linear", "real ~ x + offset(far)"}};
    for (size_t i = 0; i < BC_COUNT(cases); i++) {
        bc_model_spec spec = spec_of(cases[i][0], cases[i][1]);
        assert_same_fit(&spec, &table, &stored, &arena);
        spec.weights = "w";
        assert_same_fit(&spec, &table, &stored, &arena);
    }
}

static void summaries_hide_no_bad_value(void **state) {
    (void)state;
    BC_SCRATCH(arena);
    bc_table stored = summarised(new_table(&arena), &arena);
    const char *const families[] = {"poisson", "logistic"};
    for (size_t i = 0; i < BC_COUNT(families); i++) {
        bc_model_spec spec = spec_of(families[i], "fraction ~ x");
        const bc_model *model;
        bc_error error;
        assert_refused(try_fit(&spec, &stored, &arena, &model, &(bc_strings){0}, &error),
                       BC_ERR_DATA, error, "fraction");
    }
}

static void plain_columns_are_not_read(void **state) {
    (void)state;
    BC_SCRATCH(arena);
    bc_table table = new_table(&arena), spoilt = summarised(new_table(&arena), &arena);
    for (size_t c = 0; c < spoilt.column_count; c++) {
        ((double *)spoilt.columns[c].values)[ROWS - 1] = -12.5;
    }
    const char *const cases[][2] = {
        {"logistic", "flag ~ x + far"}, {"poisson", "count ~ x"}, {"linear", "real ~ x"}};
    for (size_t i = 0; i < BC_COUNT(cases); i++) {
        bc_model_spec spec = spec_of(cases[i][0], cases[i][1]);
        assert_same_fit(&spec, &table, &spoilt, &arena);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(summaries_change_no_fit),
        cmocka_unit_test(summaries_hide_no_bad_value),
        cmocka_unit_test(plain_columns_are_not_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
