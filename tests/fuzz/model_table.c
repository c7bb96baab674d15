#include "tests/fuzz/model_table.h"

#include "api/model.h"
#include "tests/fuzz/fuzz.h"
#include "tests/support/tables.h"

#include <math.h>
#include <string.h>

enum { ROWS = 6 };

static bc_table small_table(bc_arena *arena) {
    bc_table table = {.rows = ROWS};
    table_add_numbers(&table, arena, "x", (double[]){0.5, 1, 2, 3.5, 4, 7});
    table_add_numbers(&table, arena, "z", (double[]){-1, 0, NAN, 2, 1, -3});
    table_add_numbers(&table, arena, "n", (double[]){3, 3, 5, 8, 5, 2});
    table_add_numbers(&table, arena, "y", (double[]){0, 1, 1, 0, 1, 0});
    table_add_numbers(&table, arena, "my col", (double[]){1e9, 2, 3, 4, 5, 6});
    table_add_text(&table, arena, "a", (const char *[]){"p", "q", "r", "p", "q", "r"});
    table_add_text(&table, arena, "b", (const char *[]){"u", "v", "u", "v", NULL, "v"});
    return table;
}

static bc_rows rows_of(const bc_model *model, const bc_table *table, bc_arena *arena) {
    static const bc_runtime runtime = {0};
    bc_data data = {model, .runtime = &runtime};
    bc_error error;
    FUZZ_REQUIRE(bc_model_bind(model, table, BC_BIND_FIT, &runtime, arena, &data.binding, &error) ==
                 BC_OK);
    bc_rows rows = bc_rows_new(arena, ROWS, model->width);
    bc_binding_load(data.binding, 0, ROWS, &rows, BC_NEW(arena, double, model->work_size));
    return rows;
}

static void evaluate(const bc_model *model, const bc_rows *rows, bc_arena *arena) {
    size_t d = model->dimension;
    double *theta = BC_NEW(arena, double, d), *work = BC_NEW(arena, double, model->work_size);
    BC_SCRATCH_BUFFER(entries);
    bc_derivatives sums = {0, BC_NEW(arena, double, d),
                           BC_NEW(arena, double, model->curvature_size), .entries = &entries};
    double out[ROWS];
    model->family->log_likelihood(model, rows, theta, 1, out, work);
    model->family->partial(model, rows, theta, d - 1, out, work);
    model->family->add_derivatives(model, rows, theta, &sums, work);
    bc_model_add_log_prior(model, theta, &sums, work);
}

void fuzz_model(const bc_model_spec *spec) {
    BC_SCRATCH(arena);
    bc_table table = small_table(&arena);
    const bc_model *model, *restored;
    bc_strings warnings = {0};
    bc_error error;
    bc_status status = try_fit(spec, &table, &arena, &model, &warnings, &error);
    if (status != BC_OK) {
        json_auto_t *detail = json_string(error.detail); /* which takes only UTF-8 */
        FUZZ_REQUIRE(status == error.status && status != BC_ERR_MEMORY);
        FUZZ_REQUIRE(json_string_length(detail) > 0);
        return;
    }
    bc_rows rows = rows_of(model, &table, &arena);
    FUZZ_REQUIRE((int64_t)rows.count == model->rows_used);
    evaluate(model, &rows, &arena);

    json_auto_t *saved = api_model_save(model);
    FUZZ_REQUIRE(saved && api_model_restore(saved, &arena, &restored, &error) == BC_OK);
    bc_rows again = rows_of(restored, &table, &arena);
    FUZZ_REQUIRE(again.count == rows.count && again.width == rows.width);
    for (size_t c = 0; c < rows.width; c++) {
        FUZZ_REQUIRE(memcmp(bc_rows_column(&rows, c), bc_rows_column(&again, c),
                            rows.count * sizeof(double)) == 0);
    }
}
