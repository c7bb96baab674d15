/* In-memory tables and fitted models for tests. Everything belongs to `arena`, and any failure
 * fails the test.
 *
 *     BC_SCRATCH(arena);
 *     bc_table table = {.rows = 3};
 *     table_add_numbers(&table, &arena, "x", (double[]){1, 2, NAN});
 *     table_add_text(&table, &arena, "y", (const char *[]){"no", "yes", NULL});
 *     bc_model_spec spec = default_spec("logistic");
 *     spec.response = "y";
 *     bc_data data = fit_data(&spec, &table, &arena);
 */
#pragma once

#include "core/model/data.h"

/* Each adds a column with a copy of table->rows values. NaN and NULL are missing. */
void table_add_numbers(bc_table *table, bc_arena *arena, const char *name, const double *values);
void table_add_text(bc_table *table, bc_arena *arena, const char *name, const char *const *values);
/* Adds a column of zeros, for the caller to fill with finite numbers. */
double *table_add_column(bc_table *table, bc_arena *arena, const char *name);

/* A list such as spec.predictors: `name_list(&arena, "age", "sex", NULL)`. */
bc_strings name_list(bc_arena *arena, ...) __attribute__((sentinel));
/* The API's defaults. "points" names bc_points_family. */
bc_model_spec default_spec(const char *family);

/* Fits a copy of `spec` to `table`, which must live as long, and binds it. The runtime is zeroed:
 * set data.runtime for another. */
bc_data fit_data(const bc_model_spec *spec, const bc_table *table, bc_arena *arena);
/* Only the fit, for tests of its refusals and warnings. */
bc_status try_fit(const bc_model_spec *spec, const bc_table *table, bc_arena *arena,
                  const bc_model **model, bc_strings *warnings, bc_error *error);
/* Every row of a bound table, in memory. */
bc_rows all_rows(const bc_data *data, bc_arena *arena);
