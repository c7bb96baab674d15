/* From the text of `where` to a condition, with a variable for each of its tests. */
#include "core/model/design/condition.h"
#include "core/model/design/names.h"
#include "core/model/design/planner.h"
#include "core/model/design/scope.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_TESTS = 1000 };

typedef struct {
    bc_planner *planner;
    bc_buffer variables; /* they go after the design's */
} condition_planner;

static void free_condition_planner(condition_planner *c) {
    bc_buffer_free(&c->variables);
}

static bc_status add_test(condition_planner *c, bc_syntax *tree, bc_variable variable,
                          bc_condition *test) {
    bc_planner *p = c->planner;
    size_t count = c->variables.size / sizeof variable;
    if (count == MOST_TESTS) {
        return BC_FAIL_AT(p->error, BC_ERR_LIMIT, tree,
                          "`where` may have %d comparisons. Add a column that marks the rows.",
                          MOST_TESTS);
    }
    test->variable = p->design->variable_count + count;
    variable.label = "where";
    variable.pointer = tree->pointer;
    variable.syntax = tree;
    variable.filters = true;
    bc_buffer_append(&c->variables, &variable, sizeof variable);
    BC_TRY(bc_arena_status(p->arena, p->error));
    return bc_buffer_status(&c->variables, p->error);
}

static bc_status plan_test(condition_planner *c, bc_syntax *tree, bc_condition *test) {
    bc_variable variable = {0};
    BC_TRY(bc_plan_expression(c->planner, tree, BC_AS_NUMBER, &variable));
    return add_test(c, tree, variable, test);
}

static bc_status add_source_test(condition_planner *c, bc_syntax *tree, bc_source source,
                                 bc_condition *test) {
    bc_variable variable = {.sources = BC_COPY(c->planner->arena, bc_source, &source, 1),
                            .source_count = 1};
    return add_test(c, tree, variable, test);
}

static bc_status plan_absence(condition_planner *c, bc_syntax *call, bc_condition *test) {
    bc_planner *p = c->planner;
    bc_syntax *name = call->count == 1 ? call->args[0] : call;
    if (name->kind == BC_SYNTAX_NAME) {
        BC_TRY(bc_resolve_column(p->table, name, p->error));
    }
    if (name->kind != BC_SYNTAX_NAME) {
        return BC_FAIL_AT(p->error, BC_ERR_EXPRESSION, call, "is.na() takes a column's name.");
    }
    test->kind = BC_ABSENCE;
    return add_source_test(c, call, (bc_source){name->text, name->index, .pointer = name->pointer},
                           test);
}

static bool compares_date(const bc_syntax *tree) {
    return tree->kind == BC_SYNTAX_OPERATOR && strchr("<>", *tree->text) &&
           tree->args[0]->kind == BC_SYNTAX_NAME && tree->args[1]->kind == BC_SYNTAX_TEXT;
}

/* Days since 1970, counted in years that start in March, so that a leap day comes last. */
static bool read_date(const char *text, long *days) {
    if (!bc_is_iso_date(text)) {
        return false;
    }
    long month = strtol(text + 5, NULL, 10), day = strtol(text + 8, NULL, 10);
    long year = strtol(text, NULL, 10) - (month < 3);
    *days = 365 * year + year / 4 - year / 100 + year / 400 + (153 * ((month + 9) % 12) + 2) / 5 +
            day - 719469;
    return month >= 1 && month <= 12 && day >= 1 && day <= 31;
}

static bc_status plan_date(condition_planner *c, bc_syntax *tree, bc_condition *test) {
    bc_planner *p = c->planner;
    bc_syntax *name = tree->args[0];
    BC_TRY(bc_resolve_column(p->table, name, p->error));
    long days = 0;
    if (name->kind != BC_SYNTAX_NAME || !read_date(tree->args[1]->text, &days)) {
        return BC_FAIL_AT(p->error, BC_ERR_EXPRESSION, tree,
                          "Only numbers and dates have an order here, as in age >= 18 or day < "
                          "\"2024-01-31\". For levels, write g %%in%% c(\"a\", \"b\").");
    }
    if (p->table->columns[name->index].type == BC_COLUMN_NUMBER) {
        return BC_FAIL_AT(
            p->error, BC_ERR_EXPRESSION, tree->args[1],
            "\"%.100s\" holds numbers. If they are days since 1970, as a data frame's "
            "dates are, write this date as %ld.",
            name->text, days);
    }
    bc_source source = {name->text, name->index, tree->args[1]->text, name->pointer,
                        .relation = tree->text};
    return add_source_test(c, tree, source, test);
}

static bc_condition *add_operands(condition_planner *c, size_t count, bc_condition *condition) {
    bc_condition *operands = BC_NEW(c->planner->arena, bc_condition, count);
    condition->operands = operands;
    condition->operand_count = count;
    return operands;
}

/* x %in% c(a, b) is x == a | x == b. */
static bc_status plan_membership(condition_planner *c, bc_syntax *tree, bc_condition *condition) {
    bc_planner *p = c->planner;
    const bc_syntax *list = tree->args[1];
    if (!bc_syntax_is(list, BC_SYNTAX_CALL, "c") || list->count == 0) {
        return BC_FAIL_AT(p->error, BC_ERR_EXPRESSION, tree,
                          "%%in%% takes a list of values, as in g %%in%% c(\"a\", \"b\").");
    }
    condition->kind = BC_OR;
    bc_condition *tests = add_operands(c, list->count, condition);
    for (size_t k = 0; k < list->count; k++) {
        bc_syntax *sides[] = {tree->args[0], list->args[k]};
        bc_syntax *equal =
            bc_syntax_new(p->arena, BC_SYNTAX_OPERATOR, "==", tree->pointer, sides, 2);
        BC_TRY(bc_arena_status(p->arena, p->error));
        tests[k].kind = BC_MEMBERSHIP;
        BC_TRY(plan_test(c, equal, &tests[k]));
    }
    return BC_OK;
}

static bc_status plan_condition(condition_planner *c, bc_syntax *tree, bc_condition *condition) {
    if (tree->kind == BC_SYNTAX_GROUP) {
        return plan_condition(c, tree->args[0], condition);
    }
    if (bc_syntax_is(tree, BC_SYNTAX_CALL, "is.na")) {
        return plan_absence(c, tree, condition);
    }
    if (bc_syntax_is(tree, BC_SYNTAX_OPERATOR, "%in%")) {
        return plan_membership(c, tree, condition);
    }
    if (compares_date(tree)) {
        return plan_date(c, tree, condition);
    }
    if (tree->kind != BC_SYNTAX_OPERATOR || !strchr("!&|", *tree->text) || tree->text[1]) {
        return plan_test(c, tree, condition);
    }
    condition->kind = *tree->text == '!' ? BC_NOT : *tree->text == '&' ? BC_AND : BC_OR;
    bc_condition *operands = add_operands(c, tree->count, condition);
    BC_TRY(bc_arena_status(c->planner->arena, c->planner->error));
    for (size_t a = 0; a < tree->count; a++) {
        BC_TRY(plan_condition(c, tree->args[a], &operands[a]));
    }
    return BC_OK;
}

bc_status bc_plan_where(bc_planner *p) {
    bc_design *design = p->design;
    condition_planner c __attribute__((cleanup(free_condition_planner))) = {.planner = p};
    bc_condition *where = BC_NEW(p->arena, bc_condition, 1);
    bc_syntax *tree;
    BC_TRY(bc_arena_status(p->arena, p->error));
    BC_TRY(bc_parse(p->spec->where, "/where", p->arena, &tree, p->error));
    BC_TRY(plan_condition(&c, tree, where));
    size_t own = design->variable_count, added = c.variables.size / sizeof(bc_variable);
    bc_variable *all = BC_NEW(p->arena, bc_variable, own + added);
    BC_TRY(bc_arena_status(p->arena, p->error));
    for (size_t v = 0; v < own + added; v++) {
        all[v] = v < own ? design->variables[v] : ((bc_variable *)c.variables.bytes)[v - own];
    }
    design->variables = all;
    design->variable_count += added;
    design->where = where;
    return BC_OK;
}
