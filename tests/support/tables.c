#include "tests/support/tables.h"

#include "tests/support/check.h"

#include <stdlib.h>

static void *checked(void *allocated) {
    assert_non_null(allocated);
    return allocated;
}

static bc_column *add(bc_table *table, bc_arena *arena, const char *name, double **values) {
    bc_column *columns = checked(BC_NEW(arena, bc_column, table->column_count + 1));
    for (size_t c = 0; c < table->column_count; c++) {
        columns[c] = table->columns[c];
    }
    *values = checked(BC_NEW(arena, double, (size_t)table->rows));
    bc_column *column = &columns[table->column_count++];
    *column = (bc_column){checked(bc_arena_printf(arena, "%s", name)), .values = *values};
    table->columns = columns;
    return column;
}

double *table_add_column(bc_table *table, bc_arena *arena, const char *name) {
    double *values;
    add(table, arena, name, &values);
    return values;
}

void table_add_numbers(bc_table *table, bc_arena *arena, const char *name, const double *values) {
    double *copy;
    bc_column *column = add(table, arena, name, &copy);
    for (int64_t i = 0; i < table->rows; i++) {
        copy[i] = values[i];
        column->missing += isnan(values[i]) != 0;
    }
}

static int by_text(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void table_add_text(bc_table *table, bc_arena *arena, const char *name, const char *const *values) {
    double *codes;
    bc_column *column = add(table, arena, name, &codes);
    bc_strings levels = {0};
    for (int64_t i = 0; i < table->rows; i++) {
        if (values[i] && bc_strings_find(&levels, values[i]) < 0) {
            bc_strings_add(&levels, arena, "%s", values[i]);
        }
    }
    assert_false(arena->failed);
    if (levels.items) {
        qsort(levels.items, levels.count, sizeof *levels.items, by_text);
    }
    for (int64_t i = 0; i < table->rows; i++) {
        codes[i] = values[i] ? (double)bc_strings_find(&levels, values[i]) : NAN;
        column->missing += !values[i];
    }
    column->type = BC_COLUMN_CATEGORY;
    column->levels = levels.items;
    column->level_count = levels.count;
}

bc_strings name_list(bc_arena *arena, ...) {
    bc_strings list = {.items = checked(BC_NEW(arena, const char *, 0))};
    va_list names;
    va_start(names, arena);
    for (const char *name; (name = va_arg(names, const char *));) {
        bc_strings_add(&list, arena, "%s", name);
    }
    va_end(names);
    assert_false(arena->failed);
    return list;
}

bc_model_spec default_spec(const char *family) {
    return (bc_model_spec){.family = family, .prior_scale = 2.5, .standardize = true};
}

static const bc_runtime plain_runtime = {0};

bc_status try_fit(const bc_model_spec *spec, const bc_table *table, bc_arena *arena,
                  const bc_model **model, bc_strings *warnings, bc_error *error) {
    const bc_family *family =
        strcmp(spec->family, "points") ? bc_family_named(spec->family) : &bc_points_family;
    assert_non_null(family);
    const bc_model_spec *copy = checked(BC_COPY(arena, bc_model_spec, spec, 1));
    return bc_model_fit(family, copy, table, &plain_runtime, arena, model, warnings, error);
}

bc_data fit_data(const bc_model_spec *spec, const bc_table *table, bc_arena *arena) {
    bc_data data = {.runtime = &plain_runtime};
    bc_strings warnings = {0};
    bc_error error;
    assert_ok(try_fit(spec, table, arena, &data.model, &warnings, &error), error);
    assert_ok(
        bc_model_bind(data.model, table, BC_BIND_FIT, data.runtime, arena, &data.binding, &error),
        error);
    return data;
}

bc_rows all_rows(const bc_data *data, bc_arena *arena) {
    bc_rows rows;
    bc_error error;
    assert_ok(bc_data_load_all(data, arena, &rows, &error), error);
    return rows;
}
