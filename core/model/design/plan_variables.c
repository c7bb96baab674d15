/* From a name or an expression to a variable. */
#include "core/model/design/formula.h"
#include "core/model/design/names.h"
#include "core/model/design/planner.h"
#include "core/model/design/scope.h"
#include "core/model/terms/arguments.h"

#include <string.h>

/* The response, offset, trials and weights, and the three of censoring. */
enum { ROLE_COUNT = 7 };

bc_status bc_plan_reserve(bc_planner *p, size_t variables, size_t effects) {
    p->design->variables = BC_NEW(p->arena, bc_variable, variables + ROLE_COUNT);
    p->design->effects = BC_NEW(p->arena, bc_effect, effects);
    return bc_arena_status(p->arena, p->error);
}

bc_status bc_plan_name(bc_planner *p, const char *name, const char *pointer, bc_syntax **node) {
    *node = bc_syntax_new(p->arena, BC_SYNTAX_NAME, name, pointer, NULL, 0);
    if (!*node) {
        return BC_FAIL_MEMORY(p->error);
    }
    (*node)->quoted = true;
    return bc_resolve_column(p->table, *node, p->error);
}

bc_status bc_plan_listed_name(bc_planner *p, const char *field, const bc_strings *list,
                              size_t index, bc_syntax **node) {
    const char *pointer = bc_arena_printf(p->arena, "%s/%zu", field, index);
    return bc_plan_name(p, list->items[index], pointer, node);
}

bc_status bc_plan_role_name(bc_planner *p, const char *name, const char *pointer,
                            bc_syntax **node) {
    *node = NULL;
    if (name) {
        BC_TRY(bc_plan_name(p, name, pointer, node));
        p->by_default[(*node)->index] = false;
    }
    return BC_OK;
}

static bc_status plan_column(bc_planner *p, const bc_syntax *name, bc_usage use,
                             bc_variable *variable) {
    const bc_column *column = &p->table->columns[name->index];
    bc_source source = {column->name, name->index, .pointer = name->pointer};
    variable->sources = BC_COPY(p->arena, bc_source, &source, 1);
    variable->source_count = 1;
    variable->declared |= p->categorical[name->index];
    variable->order = p->orders[name->index];
    variable->factor = use != BC_AS_NUMBER && (variable->declared || use == BC_AS_FACTOR ||
                                               column->type == BC_COLUMN_CATEGORY);
    if (use == BC_AS_NUMBER && column->type == BC_COLUMN_MIXED) {
        return bc_require_numbers(column, name->pointer, "", p->error);
    }
    if (column->type == BC_COLUMN_MIXED && !variable->declared) {
        return bc_require_numbers(column, name->pointer,
                                  " If its values are categories, list it in `categorical`.",
                                  p->error);
    }
    return BC_OK;
}

static bool is_logical(const bc_syntax *tree) {
    while (tree->kind == BC_SYNTAX_GROUP ||
           (bc_syntax_is(tree, BC_SYNTAX_CALL, "I") && tree->count == 1)) {
        tree = tree->args[0];
    }
    return tree->kind == BC_SYNTAX_OPERATOR && strchr("<>=!&|", *tree->text);
}

bc_status bc_plan_expression(bc_planner *p, bc_syntax *tree, bc_usage use, bc_variable *variable) {
    bc_scope scope __attribute__((cleanup(bc_scope_free))) = {.table = p->table};
    BC_SCRATCH_GRAPH(graph, tree->pointer);
    bc_node *value;
    BC_TRY(bc_scope_resolve(&scope, tree, p->error));
    BC_TRY(bc_graph_lower(&graph, tree, NULL, &value, p->error));
    variable->source_count = scope.sources.size / sizeof(bc_source);
    if (!variable->source_count && use != BC_AS_NUMBER_OR_CONSTANT) {
        return BC_FAIL_AT(p->error, BC_ERR_EXPRESSION, tree, "This term uses no column.");
    }
    static const bc_source none = {.column = ""};
    variable->sources = variable->source_count ? BC_COPY(p->arena, bc_source, scope.sources.bytes,
                                                         variable->source_count)
                                               : &none;
    bc_program *program = BC_NEW(p->arena, bc_program, 1);
    BC_TRY(bc_arena_status(p->arena, p->error));
    BC_TRY(bc_program_compile(&graph, &value, 1, p->arena, program, p->error));
    variable->program = program;
    variable->logical = (use == BC_AS_FACTOR || use == BC_AS_ITS_TYPE) && is_logical(tree);
    variable->factor = use == BC_AS_FACTOR || variable->logical;
    return BC_OK;
}

/* A smooth's label leaves out its settings, as in mgcv. */
static bc_status plan_transform(bc_planner *p, const bc_syntax *call, bc_usage use,
                                bc_variable *variable) {
    bc_transform *term = variable->transform = BC_NEW(p->arena, bc_transform, 1);
    BC_TRY(bc_arena_status(p->arena, p->error));
    BC_TRY(bc_match_arguments(call, term, p->error));
    bc_term_shape shape = term->kind->shape;
    if (use != BC_AS_ITS_TYPE &&
        shape != (use == BC_AS_FACTOR ? BC_GIVES_LEVEL : BC_GIVES_NUMBER)) {
        return BC_FAIL_AT(p->error, BC_ERR_EXPRESSION, call,
                          "%s needed here, so %s() can only be among the predictors.",
                          use == BC_AS_FACTOR ? "Levels are" : "One number a row is",
                          term->kind->name);
    }
    BC_TRY(bc_plan_expression(p, term->arguments[0], BC_AS_NUMBER, variable));
    variable->declared = variable->factor = shape == BC_GIVES_LEVEL;
    if (shape == BC_GIVES_SMOOTH) {
        variable->label = bc_arena_printf(p->arena, "%s(%s)", term->kind->name,
                                          bc_variable_label(term->arguments[0], p->arena));
    }
    return BC_OK;
}

bc_status bc_plan_variable(bc_planner *p, bc_syntax *tree, bc_usage use, ptrdiff_t *index) {
    if (!tree) {
        return BC_OK;
    }
    bool number = use == BC_AS_NUMBER || use == BC_AS_NUMBER_OR_CONSTANT;
    *index = (ptrdiff_t)p->design->variable_count++;
    bc_variable *variable = &p->design->variables[*index];
    *variable = (bc_variable){bc_variable_label(tree, p->arena), tree->pointer, .syntax = tree};
    if (bc_syntax_is(tree, BC_SYNTAX_CALL, "factor") ||
        bc_syntax_is(tree, BC_SYNTAX_CALL, "as.factor")) {
        if (tree->count != 1 || number) {
            return BC_FAIL_AT(p->error, BC_ERR_EXPRESSION, tree, "%s",
                              number
                                  ? "Numbers are needed here, not a factor."
                                  : "factor takes one argument. Order its levels with `levels`.");
        }
        tree = tree->args[0];
        use = BC_AS_FACTOR;
        variable->declared = true;
    }
    BC_TRY(tree->kind == BC_SYNTAX_NAME
               ? plan_column(p, tree, number ? BC_AS_NUMBER : use, variable)
           : bc_term_kind_of(tree) ? plan_transform(p, tree, use, variable)
                                   : bc_plan_expression(p, tree, use, variable));
    return bc_arena_status(p->arena, p->error);
}
