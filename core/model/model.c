#include "core/model/model.h"

#include "core/model/binding.h"
#include "core/model/design/design.h"
#include "core/model/priors.h"

#include <stdlib.h>
#include <string.h>

/* What a plan may see of a table, which is what a saved model keeps of it. */
static bc_table header_of(const bc_table *table, bc_arena *arena) {
    bc_column *columns = BC_NEW(arena, bc_column, table->column_count);
    for (size_t c = 0; c < table->column_count && columns; c++) {
        const bc_column *column = &table->columns[c];
        columns[c] =
            (bc_column){bc_arena_printf(arena, "%s", column->name), column->type,
                        .row_names = column->row_names, .first_text_row = column->first_text_row};
        if (column->first_text) {
            columns[c].first_text = bc_arena_printf(arena, "%s", column->first_text);
        }
    }
    return (bc_table){.columns = columns, .column_count = table->column_count};
}

static bc_status begin(const bc_family *family, const bc_model_spec *spec, bc_table header,
                       bc_arena *arena, bc_model **model, bc_design **design, bc_error *error) {
    *model = BC_NEW(arena, bc_model, 1);
    *design = BC_NEW(arena, bc_design, 1);
    BC_TRY(bc_arena_status(arena, error));
    **model = (bc_model){.family = family, .spec = spec, .design = *design};
    BC_TRY(bc_design_plan(family, spec, &header, arena, *design, error));
    (*design)->summary.header = header;
    return BC_OK;
}

static int by_text(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* A column may be called "sigma" or "Intercept". */
static bc_status check_distinct_names(const bc_strings *names, bc_error *error) {
    BC_SCRATCH(scratch);
    if (names->count < 2) {
        return BC_OK;
    }
    const char **sorted = BC_COPY(&scratch, const char *, names->items, names->count);
    BC_TRY(bc_arena_status(&scratch, error));
    qsort(sorted, names->count, sizeof *sorted, by_text);
    for (size_t n = 1; n < names->count; n++) {
        if (strcmp(sorted[n - 1], sorted[n]) == 0) {
            return BC_FAIL_ROW(error, BC_ERR_AMBIGUOUS, -1, sorted[n],
                               "Two parameters would be called \"%.100s\". Rename the column, or "
                               "write it as I(name) in a formula.",
                               sorted[n]);
        }
    }
    return BC_OK;
}

static bc_status finish(bc_model *model, bc_design *design, bc_arena *arena, bc_strings *warnings,
                        bc_error *error) {
    BC_TRY(bc_design_set_terms(model, design, arena, warnings, error));
    BC_TRY(model->family->layout(model, arena, error));
    BC_TRY(bc_arena_status(arena, error));
    if (model->dimension > BC_MAX_PARAMETERS) {
        return BC_FAIL(error, BC_ERR_LIMIT,
                       "The model has %zu parameters, and the most is %d. Use fewer terms or "
                       "classes.",
                       model->dimension, BC_MAX_PARAMETERS);
    }
    BC_TRY(check_distinct_names(&model->names, error));
    model->work_size = bc_max(model->work_size, design->work_size);
    return bc_priors_compile(model, arena, error);
}

bc_status bc_model_fit(const bc_family *family, const bc_model_spec *spec, const bc_table *table,
                       const bc_runtime *runtime, bc_arena *arena, const bc_model **model,
                       bc_strings *warnings, bc_error *error) {
    bc_model *made;
    bc_design *design;
    BC_TRY(begin(family, spec, header_of(table, arena), arena, &made, &design, error));
    BC_TRY(bc_design_survey(made, design, table, runtime, arena, warnings, error));
    BC_TRY(bc_design_count_cells(made, design, error));
    BC_TRY(bc_design_measure(made, design, table, runtime, arena, error));
    BC_TRY(finish(made, design, arena, warnings, error));
    if (family->check_rows) {
        BC_SCRATCH(scratch);
        const bc_binding *binding;
        BC_TRY(bc_model_bind(made, table, BC_BIND_FIT, runtime, &scratch, &binding, error));
        BC_TRY(family->check_rows(made, binding, runtime, error));
    }
    *model = made;
    return BC_OK;
}

bc_status bc_model_rebuild(const bc_family *family, const bc_model_spec *spec,
                           const bc_table_summary *summary, bc_arena *arena, const bc_model **model,
                           bc_error *error) {
    bc_model *made;
    bc_design *design;
    BC_TRY(begin(family, spec, summary->header, arena, &made, &design, error));
    design->summary = *summary;
    bool fits = summary->variable_count == design->variable_count;
    for (size_t v = 0; v < design->variable_count && fits; v++) {
        design->variables[v].levels = summary->levels[v];
        fits = design->variables[v].factor == (summary->levels[v].count > 0);
    }
    if (fits) {
        BC_TRY(bc_design_count_cells(made, design, error));
    }
    if (!fits || summary->cell_count != design->cell_count) {
        return BC_FAIL(error, BC_ERR_CORRUPT, "The saved levels and terms do not fit the model.");
    }
    bc_strings repeated_warnings = {0};
    BC_TRY(finish(made, design, arena, &repeated_warnings, error));
    *model = made;
    return BC_OK;
}
