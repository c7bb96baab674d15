/* Design matrices against those that R 4.2.2 gave. See model_matrices.R. Whatever a row holds, R's
 * columns times the reported coefficients must be its fitted value, at any θ. */
#include "tests/support/check.h"
#include "tests/support/tables.h"

#include <stdio.h>
#include <stdlib.h>

enum { ROWS = 24, MOST_PARAMETERS = 64 };

/* R writes `a[q]` as aq and puts backticks around some names. */
static void assert_same_name(const char *ours, const char *theirs) {
    char stripped[2][200] = {""};
    const char *names[] = {ours, strcmp(theirs, "(Intercept)") ? theirs : "Intercept"};
    for (size_t n = 0; n < 2; n++) {
        char *end = stripped[n];
        for (const char *c = names[n]; *c; c++) {
            if (!strchr("[]`", *c)) {
                *end++ = *c;
            }
        }
    }
    assert_string_equal(stripped[0], stripped[1]);
}

typedef struct {
    bc_arena arena;
    bc_table table;
    const bc_model *model;
    bc_rows rows;
    size_t terms_seen, formulas;
    double reported[MOST_PARAMETERS];
    double rest[ROWS]; /* the fitted values, less those of R's columns so far */
} comparison;

static void end_formula(const comparison *c) {
    if (c->model) {
        assert_int_equal(c->terms_seen, c->model->term_count);
        const double *offset =
            c->model->offset_at < 0 ? NULL : bc_rows_column(&c->rows, (size_t)c->model->offset_at);
        for (size_t i = 0; i < ROWS; i++) {
            assert_close(c->rest[i], offset ? offset[i] * c->model->response_scale : 0, 1e-9);
        }
    }
}

static void begin_formula(comparison *c) {
    const bc_model *model = c->model;
    double theta[MOST_PARAMETERS];
    bc_random random = bc_random_stream(0, "coefficients", c->formulas);
    assert_in_range(model->dimension, 1, MOST_PARAMETERS);
    for (size_t j = 0; j < model->dimension; j++) {
        theta[j] = bc_random_normal(&random);
    }
    bc_model_report(model, theta, c->reported);
    model->family->predict_mean(model, &c->rows, theta, c->rest,
                                BC_NEW(&c->arena, double, model->work_size));
}

static void take_line(comparison *c, char *line) {
    const char *kind = strsep(&line, "\t\n"), *name = strsep(&line, "\t\n"), *fields[ROWS];
    if (strcmp(kind, "formula") == 0) {
        end_formula(c);
        bc_model_spec spec = default_spec("linear");
        spec.formula = bc_arena_printf(&c->arena, "%s", name);
        bc_data data = fit_data(&spec, &c->table, &c->arena);
        c->model = data.model;
        c->rows = all_rows(&data, &c->arena);
        c->terms_seen = 0;
        c->formulas++;
        begin_formula(c);
        return;
    }
    double numbers[ROWS];
    for (size_t i = 0; i < ROWS; i++) {
        fields[i] = strsep(&line, "\t\n");
        numbers[i] = strtod(fields[i], NULL);
    }
    if (strcmp(kind, "text") == 0) {
        table_add_text(&c->table, &c->arena, name, fields);
    } else if (strcmp(kind, "numbers") == 0) {
        table_add_numbers(&c->table, &c->arena, name, numbers);
    } else if (c->model && c->terms_seen < c->model->term_count) {
        const bc_term *term = &c->model->terms[c->terms_seen];
        double coefficient = c->reported[c->terms_seen++];
        assert_same_name(term->name, name);
        for (size_t i = 0; i < ROWS; i++) {
            c->rest[i] -= coefficient * numbers[i];
        }
    } else {
        fail_msg("R also has the term %s", name);
    }
}

static void every_matrix_is_rs(void **state) {
    (void)state;
    FILE *file = fopen("tests/core/model/design/model_matrices.txt", "r");
    assert_non_null(file);
    comparison c = {.table.rows = ROWS};
    char line[1024];
    while (fgets(line, sizeof line, file)) {
        take_line(&c, line);
    }
    end_formula(&c);
    assert_int_equal(c.formulas, 40);
    fclose(file);
    bc_arena_free(&c.arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_matrix_is_rs)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
