/* From a spec and a table's header to variables and effects. */
#include "core/model/design/names.h"
#include "core/model/design/planner.h"
#include "core/model/design/reader.h"
#include "core/model/design/scope.h"

#include <string.h>

static bc_status read_declarations(bc_planner *p) {
    const bc_model_spec *spec = p->spec;
    bc_syntax *name;
    for (size_t c = 0; c < p->table->column_count; c++) {
        p->by_default[c] = bc_used_by_default(&p->table->columns[c]);
    }
    for (size_t i = 0; i < spec->categorical.count; i++) {
        BC_TRY(bc_plan_listed_name(p, "/categorical", &spec->categorical, i, &name));
        p->categorical[name->index] = true;
    }
    for (size_t i = 0; i < spec->level_count; i++) {
        BC_TRY(bc_plan_name(p, spec->levels[i].column, "/levels", &name));
        p->categorical[name->index] = true;
        p->orders[name->index] = &spec->levels[i];
    }
    for (size_t i = 0; i < spec->reference_count; i++) {
        size_t column;
        bc_status status =
            bc_find_column(p->table, spec->references[i].factor, 0, "", &column, p->error);
        if (status == BC_OK) {
            p->categorical[column] = true;
        } else if (status == BC_ERR_MEMORY) {
            return status;
        }
    }
    return BC_OK;
}

/* A reference names a factor as the formula writes it, or by its column. */
static bc_status set_reference(bc_planner *p, const bc_reference_level *reference) {
    size_t column;
    bc_status status =
        bc_find_column(p->table, reference->factor, 0, "/reference", &column, p->error);
    bool found = false;
    for (size_t v = 0; v < p->design->variable_count && status != BC_ERR_MEMORY; v++) {
        bc_variable *variable = &p->design->variables[v];
        bool of_column = status == BC_OK && variable->sources->position == column &&
                         variable->source_count == 1 && (!variable->program || variable->transform);
        if (variable->factor && (of_column || strcmp(variable->label, reference->factor) == 0)) {
            variable->reference = reference->level;
            found = true;
        }
    }
    if (!found && status == BC_OK) {
        return BC_FAIL_FIELD(p->error, BC_ERR_FIELD, "/reference",
                             "\"%.100s\" is no factor of this model, so it has no reference level.",
                             reference->factor);
    }
    return found ? BC_OK : status;
}

/* Makes the newest variable an effect by itself. */
static bc_status add_main_effect(bc_planner *p) {
    bc_design *design = p->design;
    bc_effect_part part = {design->variable_count - 1, false};
    design->effects[design->effect_count++] =
        (bc_effect){BC_COPY(p->arena, bc_effect_part, &part, 1), .count = 1};
    return bc_arena_status(p->arena, p->error);
}

/* Makes a column, or its comparison with text, an effect. */
static bc_status add_source(bc_planner *p, bc_source source) {
    const char *label = source.equals
                            ? bc_arena_printf(p->arena, "%s[%s]", source.column, source.equals)
                            : source.column;
    p->design->variables[p->design->variable_count++] =
        (bc_variable){label, source.pointer, .sources = BC_COPY(p->arena, bc_source, &source, 1),
                      .source_count = 1};
    return add_main_effect(p);
}

static bc_status plan_columns(bc_planner *p) {
    const bc_strings *listed = &p->spec->columns;
    size_t count = listed->items ? listed->count : p->table->column_count;
    bool *taken = BC_NEW(p->scratch, bool, p->table->column_count);
    BC_TRY(bc_arena_status(p->scratch, p->error));
    BC_TRY(bc_plan_reserve(p, count, count));
    bool draws = p->family->input == BC_INPUT_DRAWS;
    for (size_t i = 0; i < count; i++) {
        bc_source source = {.position = i, .pointer = draws ? "" : "/columns"};
        if (listed->items) {
            bc_syntax *name;
            BC_TRY(bc_plan_listed_name(p, "/columns", listed, i, &name));
            source = (bc_source){.position = name->index, .pointer = name->pointer};
        } else if (!p->by_default[i] || p->table->columns[i].type == BC_COLUMN_CATEGORY) {
            continue;
        }
        const bc_column *column = &p->table->columns[source.position];
        BC_TRY(bc_require_numbers(column, source.pointer,
                                  draws ? "" : " To leave it out, list the others in `columns`.",
                                  p->error));
        source.column = column->name;
        if (!taken[source.position]) {
            BC_TRY(add_source(p, source));
        }
        taken[source.position] = true;
    }
    return BC_OK;
}

static bc_status plan_expressions(bc_planner *p) {
    const bc_model_spec *spec = p->spec;
    bc_scope scope __attribute__((cleanup(bc_scope_free))) = {
        p->table, spec->parameters, .parameter_count = spec->parameter_count};
    bc_syntax *likelihood, *prior = NULL;
    BC_TRY(bc_check_parameters(spec, p->table, p->error));
    if (!spec->log_likelihood) {
        return BC_FAIL_FIELD(p->error, BC_ERR_FIELD, "/log_likelihood",
                             "A custom model needs a `log_likelihood`: an expression for one row.");
    }
    if (spec->log_prior) {
        BC_TRY(bc_parse(spec->log_prior, "/log_prior", p->arena, &prior, p->error));
        BC_TRY(bc_scope_resolve(&scope, prior, p->error));
    }
    if (scope.sources.size) {
        return BC_FAIL_FIELD(p->error, BC_ERR_EXPRESSION, "/log_prior",
                             "The prior uses the column \"%.100s\". It can use only parameters.",
                             ((bc_source *)scope.sources.bytes)->column);
    }
    BC_TRY(bc_parse(spec->log_likelihood, "/log_likelihood", p->arena, &likelihood, p->error));
    BC_TRY(bc_scope_resolve(&scope, likelihood, p->error));
    p->design->log_likelihood = likelihood;
    p->design->log_prior = prior;
    size_t count = scope.sources.size / sizeof(bc_source);
    if (!count) {
        return BC_FAIL_FIELD(p->error, BC_ERR_EXPRESSION, "/log_likelihood",
                             "The log-likelihood uses no column, so it is the same for every row.");
    }
    BC_TRY(bc_plan_reserve(p, count, count));
    for (size_t s = 0; s < count; s++) {
        BC_TRY(add_source(p, ((bc_source *)scope.sources.bytes)[s]));
    }
    return BC_OK;
}

bc_status bc_design_plan(const bc_family *family, const bc_model_spec *spec, const bc_table *table,
                         bc_arena *arena, bc_design *design, bc_error *error) {
    BC_SCRATCH(scratch);
    *design = (bc_design){.response = -1,
                          .offset = -1,
                          .trials = -1,
                          .weights = -1,
                          .censoring = -1,
                          .upper = -1,
                          .start = -1,
                          .case_rule = spec->case_rule};
    if (family->input == BC_INPUT_COLUMNS) { /* which has no `case` to choose */
        design->case_rule = BC_CASE_KEEP;
    }
    bc_planner p = {family,        spec, table, design, .arena = arena, .scratch = &scratch,
                    .error = error};
    p.by_default = BC_NEW(&scratch, bool, table->column_count);
    p.categorical = BC_NEW(&scratch, bool, table->column_count);
    p.orders = BC_NEW(&scratch, const bc_level_order *, table->column_count);
    BC_TRY(bc_arena_status(&scratch, error));
    BC_TRY(read_declarations(&p));
    BC_TRY(bc_plan_role_name(&p, spec->weights, "/weights", &p.weights));
    if (family->input == BC_INPUT_REGRESSION) {
        BC_TRY(bc_plan_regression(&p));
    } else {
        BC_TRY(family->input == BC_INPUT_EXPRESSION ? plan_expressions(&p) : plan_columns(&p));
    }
    if (design->list_count == 0) {
        bc_effect_list columns = {.effect_count = design->effect_count, .offset = -1};
        design->lists = BC_COPY(arena, bc_effect_list, &columns, ++design->list_count);
        BC_TRY(bc_arena_status(arena, error));
    }
    BC_TRY(bc_plan_variable(&p, p.weights, BC_AS_NUMBER, &design->weights));
    for (size_t i = 0; i < spec->reference_count; i++) {
        BC_TRY(set_reference(&p, &spec->references[i]));
    }
    BC_TRY(spec->where ? bc_plan_where(&p) : BC_OK);
    design->work_size = bc_reader_work_size(design);
    return BC_OK;
}
