#include "core/model/design/scope.h"

#include "core/model/design/names.h"
#include "core/model/expression/calls.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

void bc_scope_free(bc_scope *scope) {
    bc_buffer_free(&scope->sources);
}

static bool becomes_constant(bc_syntax *name) {
    static const struct {
        const char *name;
        double value;
    } constants[] = {{"pi", M_PI}, {"TRUE", 1}, {"FALSE", 0}};
    for (size_t c = 0; c < BC_COUNT(constants) && name->source && !name->quoted; c++) {
        if (strcmp(name->text, constants[c].name) == 0) {
            name->kind = BC_SYNTAX_NUMBER;
            name->number = constants[c].value;
        }
    }
    return name->kind == BC_SYNTAX_NUMBER;
}

/* The longest column whose name is written around this one, as hours-per-week is around hours. */
static const char *unquoted_column(const bc_table *table, const bc_syntax *name) {
    const char *found = NULL;
    size_t size = strlen(name->text), longest = size;
    for (size_t c = 0; c < table->column_count && name->source && !name->quoted; c++) {
        const char *column = table->columns[c].name;
        size_t length = strlen(column);
        for (size_t before = 0; length > longest && before <= bc_min(length - size, name->at);
             before++) {
            if (strncmp(name->source + name->at - before, column, length) == 0) {
                found = column;
                longest = length;
            }
        }
    }
    return found;
}

static bc_status fail_unquoted(const bc_syntax *name, const char *column, bc_error *error) {
    return BC_FAIL_AT(
        error, BC_ERR_EXPRESSION, name,
        "The dataset has no column \"%.100s\". Put the whole name in backticks: `%.100s`.",
        name->text, column);
}

bc_status bc_resolve_column(const bc_table *table, bc_syntax *name, bc_error *error) {
    bc_status status =
        bc_find_column(table, name->text, name->index, name->pointer, &name->index, error);
    bool exact = status == BC_OK && !strcmp(table->columns[name->index].name, name->text);
    if (status == BC_ERR_MEMORY || exact) {
        return status;
    }
    if (becomes_constant(name)) {
        return BC_OK;
    }
    if (status == BC_OK) {
        name->text = table->columns[name->index].name;
        return BC_OK;
    }
    const char *whole = status == BC_ERR_UNKNOWN_COLUMN ? unquoted_column(table, name) : NULL;
    if (whole) {
        return fail_unquoted(name, whole, error);
    }
    bc_syntax_locate(name, error);
    return status;
}

static bc_status mean_source(bc_scope *scope, bc_syntax *node, bc_source source, bc_error *error) {
    const bc_source *known = (const bc_source *)scope->sources.bytes;
    size_t count = scope->sources.size / sizeof source;
    node->meaning = BC_MEANS_DATA;
    for (node->index = 0; node->index < count; node->index++) {
        const bc_source *other = &known[node->index];
        if (other->position == source.position &&
            (source.equals && other->equals ? strcmp(other->equals, source.equals) == 0
                                            : source.equals == other->equals)) {
            return BC_OK;
        }
    }
    bc_buffer_append(&scope->sources, &source, sizeof source);
    return bc_buffer_status(&scope->sources, error);
}

static bc_status fail_unknown_name(const bc_scope *scope, const bc_syntax *name, bc_error *error) {
    BC_SCRATCH(scratch);
    size_t count = scope->parameter_count + scope->table->column_count;
    const char **names = BC_NEW(&scratch, const char *, count);
    BC_TRY(bc_arena_status(&scratch, error));
    for (size_t n = 0; n < count; n++) {
        names[n] = n < scope->parameter_count
                       ? scope->parameters[n].name
                       : scope->table->columns[n - scope->parameter_count].name;
    }
    return BC_FAIL_AT(error, BC_ERR_UNKNOWN_COLUMN, name,
                      "\"%.100s\" is neither a parameter nor a column. Did you mean \"%.100s\"?",
                      name->text, bc_nearest_name(name->text, names, count));
}

static bc_status resolve_name(bc_scope *scope, bc_syntax *name, bc_error *error) {
    for (size_t p = 0; p < scope->parameter_count; p++) {
        if (strcmp(scope->parameters[p].name, name->text) == 0) {
            name->meaning = BC_MEANS_VARIABLE;
            name->index = p;
            return BC_OK;
        }
    }
    bc_status status = bc_resolve_column(scope->table, name, error);
    if (status == BC_ERR_UNKNOWN_COLUMN && scope->parameter_count) {
        return fail_unknown_name(scope, name, error);
    }
    if (status != BC_OK || name->kind == BC_SYNTAX_NUMBER) {
        return status;
    }
    /* Only its levels can tell whether a text column is TRUE and FALSE. */
    const bc_column *column = &scope->table->columns[name->index];
    if (column->type == BC_COLUMN_MIXED) {
        status = bc_require_numbers(column, name->pointer, BC_COMPARE_ADVICE, error);
        bc_syntax_locate(name, error);
        return status;
    }
    return mean_source(scope, name,
                       (bc_source){name->text, name->index, NULL, name->pointer, .name = name},
                       error);
}

static bc_status resolve_comparison(bc_scope *scope, bc_syntax *comparison, bc_syntax *name,
                                    const bc_syntax *text, bc_error *error) {
    BC_TRY(bc_resolve_column(scope->table, name, error));
    if (name->kind != BC_SYNTAX_NAME ||
        scope->table->columns[name->index].type == BC_COLUMN_NUMBER) {
        return BC_FAIL_AT(error, BC_ERR_EXPRESSION, text,
                          "\"%.100s\" holds numbers. Compare it with a number, without quotes.",
                          name->text);
    }
    return mean_source(scope, comparison,
                       (bc_source){name->text, name->index, text->text, .pointer = name->pointer},
                       error);
}

bc_status bc_scope_resolve(bc_scope *scope, bc_syntax *tree, bc_error *error) {
    if (tree->kind == BC_SYNTAX_NAME) {
        return resolve_name(scope, tree, error);
    }
    if (bc_syntax_is(tree, BC_SYNTAX_OPERATOR, "%in%")) {
        return BC_FAIL_AT(error, BC_ERR_EXPRESSION, tree,
                          "%%in%% nests the terms of a formula, or is a whole test in `where`. "
                          "Here write x == \"a\" | x == \"b\".");
    }
    if (bc_syntax_is(tree, BC_SYNTAX_OPERATOR, "==") ||
        bc_syntax_is(tree, BC_SYNTAX_OPERATOR, "!=")) {
        for (size_t side = 0; side < 2; side++) {
            bc_syntax *name = tree->args[side], *text = tree->args[1 - side];
            if (name->kind == BC_SYNTAX_NAME && text->kind == BC_SYNTAX_TEXT) {
                return resolve_comparison(scope, tree, name, text, error);
            }
        }
    }
    if (tree->kind == BC_SYNTAX_CALL) { /* relevel(g) is not wrong because g holds text */
        BC_TRY(bc_check_call(tree, error));
    }
    for (size_t a = 0; a < tree->count; a++) {
        BC_TRY(bc_scope_resolve(scope, tree->args[a], error));
    }
    return BC_OK;
}

/* What is wrong with a parameter, and in which of its fields, or NULL. */
static const char *fault_of(const bc_model_spec *spec, size_t index, const bc_table *table,
                            const char **field) {
    const bc_custom_parameter *parameter = &spec->parameters[index];
    *field = "name";
    if (!*parameter->name) {
        return "needs a name";
    }
    for (size_t earlier = 0; earlier < index; earlier++) {
        if (strcmp(spec->parameters[earlier].name, parameter->name) == 0) {
            return "is listed twice. Remove or rename one";
        }
    }
    for (size_t c = 0; c < table->column_count; c++) {
        if (strcmp(table->columns[c].name, parameter->name) == 0) {
            return "has the name of a column. Rename the parameter";
        }
    }
    *field = "upper";
    if (!(parameter->lower < parameter->upper)) {
        return "needs `lower` below `upper`";
    }
    *field = "start";
    if (parameter->start <= parameter->lower || parameter->start >= parameter->upper) {
        return "must start strictly between its bounds";
    }
    return NULL;
}

bc_status bc_check_parameters(const bc_model_spec *spec, const bc_table *table, bc_error *error) {
    if (!spec->parameter_count || spec->parameter_count > BC_MAX_PARAMETERS) {
        return BC_FAIL_FIELD(error, spec->parameter_count ? BC_ERR_LIMIT : BC_ERR_FIELD,
                             "/parameters",
                             "A custom model needs from 1 to %d `parameters`, such as "
                             "[{\"name\": \"sigma\", \"lower\": 0}].",
                             BC_MAX_PARAMETERS);
    }
    for (size_t p = 0; p < spec->parameter_count; p++) {
        const char *field, *fault = fault_of(spec, p, table, &field);
        if (fault) {
            char pointer[64];
            snprintf(pointer, sizeof pointer, "/parameters/%zu/%s", p, field);
            return BC_FAIL_FIELD(error, BC_ERR_FIELD, pointer, "The parameter \"%.100s\" %s.",
                                 spec->parameters[p].name, fault);
        }
    }
    return BC_OK;
}
