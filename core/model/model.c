#include "core/model/model.h"

#include "core/linalg/symmetric.h"
#include "core/model/design/groupings.h"
#include "core/model/design/margins.h"
#include "core/model/groups.h"
#include "core/model/priors.h"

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

static bc_status choose_link(const char *link, const bc_family **family, bc_error *error) {
    const bc_family *first = *family;
    const bc_family *next = first;
    do {
        if (!link || (next->link && strcmp(next->link, link) == 0)) {
            *family = next;
            return BC_OK;
        }
    } while ((next = next->next_link));
    return first->next_link
               ? BC_FAIL_FIELD(
                     error, BC_ERR_FIELD, "/link",
                     "There is no link \"%.100s\". The choices are logit, probit and cloglog.",
                     link)
               : BC_FAIL_FIELD(error, BC_ERR_UNSUPPORTED, "/link",
                               "A %s model has the %s link, and no other. Leave `link` out.",
                               first->name, first->link);
}

static bc_status begin(const bc_family *family, const bc_model_spec *spec, bc_table header,
                       bc_arena *arena, bc_model **model, bc_design **design, bc_error *error) {
    *model = BC_NEW(arena, bc_model, 1);
    *design = BC_NEW(arena, bc_design, 1);
    /* Loops add the count to it, which C does not allow for NULL. */
    bc_group *no_groups = BC_NEW(arena, bc_group, 1);
    BC_TRY(bc_arena_status(arena, error));
    BC_TRY(choose_link(spec->link, &family, error));
    **model = (bc_model){.family = family, .spec = spec, .design = *design, .groups = no_groups};
    BC_TRY(bc_design_plan(family, spec, &header, arena, *design, error));
    if ((*design)->censoring >= 0 && family->censored) {
        (*model)->family = family->censored;
    }
    (*design)->summary.header = header;
    return BC_OK;
}

/* A column may be called "sigma" or "Intercept". */
static bc_status check_distinct_names(const bc_model *model, bc_error *error) {
    const char *name;
    BC_TRY(bc_strings_find_repeat(&model->names, &name, error));
    return !name ? BC_OK
                 : BC_FAIL_ROW(error, BC_ERR_AMBIGUOUS, -1, name,
                               "Two parameters would be called \"%.100s\". %s the column, or "
                               "write it as I(name) in a formula.",
                               name,
                               model->group_count ? "If two group terms give a group the same "
                                                    "effect, write (0 + x | g). Or else rename"
                                                  : "Rename");
}

static bc_status finish(bc_model *model, bc_design *design, bc_arena *arena, bc_error *error) {
    BC_TRY(bc_design_set_margins(model, design, arena, error));
    BC_TRY(model->family->layout(model, arena, error));
    BC_TRY(bc_arena_status(arena, error));
    if (model->dimension > BC_MAX_PARAMETERS && !model->family->distribution) {
        return BC_FAIL(error, BC_ERR_LIMIT,
                       "The model has %zu parameters, and the most is %d. Use fewer terms or "
                       "classes.",
                       model->dimension, BC_MAX_PARAMETERS);
    }
    BC_TRY(check_distinct_names(model, error));
    if (!model->pivots) {
        model->curvature_size = model->dimension * model->dimension;
    }
    model->work_size = bc_max(model->work_size, design->work_size);
    return bc_priors_compile(model, arena, error);
}

/* What needs the rows as the model reads them, before their margins are taken out. */
static bc_status study_rows(bc_model *model, bc_design *design, const bc_table *table,
                            const bc_runtime *runtime, bc_arena *arena, bc_strings *warnings,
                            bc_error *error) {
    if (design->reduced_count == 0 && design->list_count == 1) {
        return BC_OK;
    }
    BC_SCRATCH(scratch);
    bc_data data = {.model = model, .runtime = runtime};
    model->work_size = design->work_size;
    BC_TRY(bc_model_bind(model, table, BC_BIND_FIT, runtime, &scratch, &data.binding, error));
    BC_TRY(bc_check_groups(&data, arena, warnings, error));
    return bc_design_measure_margins(&data, design, arena, error);
}

bc_status bc_model_fit(const bc_family *family, const bc_model_spec *spec, const bc_table *table,
                       const bc_runtime *runtime, bc_arena *arena, const bc_model **model,
                       bc_strings *warnings, bc_error *error) {
    bc_model *made;
    bc_design *design;
    BC_TRY(begin(family, spec, header_of(table, arena), arena, &made, &design, error));
    BC_TRY(bc_design_learn(design, table, runtime, arena, error));
    BC_TRY(bc_design_survey(made, design, table, runtime, arena, warnings, error));
    BC_TRY(bc_design_count_cells(made, design, error));
    BC_TRY(bc_design_measure(made, design, table, runtime, arena, error));
    BC_TRY(bc_design_find_constants(made, design, table, runtime, arena, error));
    BC_TRY(bc_design_combine_levels(design, table, runtime, arena, error));
    BC_TRY(bc_design_set_terms(made, design, arena, warnings, error));
    BC_TRY(study_rows(made, design, table, runtime, arena, warnings, error));
    BC_TRY(finish(made, design, arena, error));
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
    bool fits = summary->variable_count == design->variable_count &&
                (summary->plain ? 1 : summary->list_count) == design->list_count;
    for (size_t v = 0; v < design->variable_count && fits; v++) {
        design->variables[v].levels = summary->levels[v];
        fits = design->variables[v].factor == (summary->levels[v].count > 0);
    }
    if (fits) {
        BC_TRY(bc_design_recall(design, arena, error));
        BC_TRY(bc_design_count_cells(made, design, error));
    }
    if (!fits || summary->cell_count != design->cell_count) {
        return BC_FAIL(error, BC_ERR_CORRUPT, "The saved levels and terms do not fit the model.");
    }
    bc_strings repeated_warnings = {0};
    BC_TRY(bc_design_set_terms(made, design, arena, &repeated_warnings, error));
    BC_TRY(finish(made, design, arena, error));
    *model = made;
    return BC_OK;
}

void bc_add_curvature(const bc_model *model, bc_derivatives *sums, size_t row, size_t column,
                      double value) {
    if (model->pivots) {
        bc_entry entry = {(uint32_t)row, (uint32_t)column, value};
        bc_buffer_append(sums->entries, &entry, sizeof entry);
    } else {
        sums->curvature[row * model->dimension + column] += value;
    }
}

void bc_term_values(const bc_term *term, const bc_rows *rows, double *values) {
    const double *column = term->column < 0 ? NULL : bc_rows_column(rows, (size_t)term->column);
    for (size_t i = 0; i < rows->count; i++) {
        double value = column ? column[i] : 1;
        values[i] = term->level < 0 ? value : (value == (double)term->level) - term->center;
    }
}
