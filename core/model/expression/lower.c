/* From trees to nodes: the user's, and those of the definitions in functions.c. */
#include "core/model/expression/calls.h"
#include "core/model/expression/graph.h"

#include <string.h>

/* The partials follow. */
enum { DEFINITION, ROUNDED, FIRST_PARTIAL, RULES_EACH = FIRST_PARTIAL + BC_MAX_OPERANDS };

typedef struct {
    const bc_function *function;
    bc_node *const *args;
    bc_node *value;
} rule_scope;

static bc_node *expand(bc_graph *graph, const bc_syntax *tree, const rule_scope *scope) {
    if (tree->kind == BC_SYNTAX_NUMBER) {
        return bc_graph_constant(graph, tree->number);
    }
    if (tree->kind == BC_SYNTAX_NAME) {
        const char *letters = scope->function->arguments, *letter = strchr(letters, *tree->text);
        return letter ? scope->args[letter - letters] : scope->value;
    }
    if (tree->kind == BC_SYNTAX_GROUP) {
        return expand(graph, tree->args[0], scope);
    }
    bc_node *args[BC_MAX_ARGUMENTS] = {&graph->zero};
    for (size_t a = 0; a < tree->count; a++) {
        args[a] = expand(graph, tree->args[a], scope);
    }
    return bc_graph_call(graph, &bc_functions[tree->index], args);
}

static void find_functions(bc_syntax *tree) {
    if (tree->kind == BC_SYNTAX_CALL || tree->kind == BC_SYNTAX_OPERATOR) {
        tree->index = (size_t)(bc_function_named(tree->text, tree->count) - bc_functions);
    }
    for (size_t a = 0; a < tree->count; a++) {
        find_functions(tree->args[a]);
    }
}

static bc_node *apply_rule(bc_graph *graph, const rule_scope *scope, size_t rule) {
    const bc_function *function = scope->function;
    const char *text = rule == DEFINITION ? function->definition
                       : rule == ROUNDED  ? function->rounded
                                          : function->partials[rule - FIRST_PARTIAL];
    if (!graph->rules) {
        graph->rules = BC_NEW(&graph->arena, bc_syntax *, bc_function_count * RULES_EACH);
    }
    if (!text || !graph->rules || !bc_graph_spend(graph, 1)) {
        return &graph->zero;
    }
    bc_syntax **tree = &graph->rules[(function - bc_functions) * RULES_EACH + rule];
    if (!*tree) {
        bc_error ignored;
        if (bc_parse(text, "", &graph->arena, tree, &ignored) != BC_OK) {
            graph->arena.failed = true;
            return &graph->zero;
        }
        find_functions(*tree);
    }
    return expand(graph, *tree, scope);
}

bc_node *bc_graph_call(bc_graph *graph, const bc_function *function, bc_node *const *args) {
    if (function->definition) {
        return apply_rule(graph, &(rule_scope){function, args, &graph->zero},
                          graph->rounds_corners && function->rounded ? ROUNDED : DEFINITION);
    }
    size_t count = strlen(function->arguments);
    return bc_graph_op(graph, (bc_op)(function - bc_functions), args[0], count > 1 ? args[1] : NULL,
                       count > 2 ? args[2] : NULL);
}

bc_node *bc_graph_partial(bc_graph *graph, bc_node *node, size_t position) {
    return apply_rule(graph, &(rule_scope){&bc_functions[node->op], node->args, node},
                      FIRST_PARTIAL + position);
}

static bc_status lower_call(bc_graph *graph, const bc_syntax *call, bc_node *const *parameters,
                            bc_node **node, bc_error *error) {
    BC_TRY(bc_check_call(call, error));
    const bc_function *function = bc_function_named(call->text, call->count);
    size_t arity = strlen(function->arguments);
    bc_node *args[BC_MAX_ARGUMENTS] = {&graph->zero};
    for (size_t a = 0; a < call->count; a++) {
        if (a >= arity) {
            args[0] = bc_graph_call(graph, function, args);
        }
        BC_TRY(
            bc_graph_lower(graph, call->args[a], parameters, &args[bc_min(a, arity - 1)], error));
    }
    *node = bc_graph_call(graph, function, args);
    return BC_OK;
}

bc_status bc_graph_lower(bc_graph *graph, const bc_syntax *tree, bc_node *const *parameters,
                         bc_node **node, bc_error *error) {
    if (tree->meaning == BC_MEANS_VARIABLE) {
        *node = parameters[tree->index];
    } else if (tree->meaning == BC_MEANS_DATA) {
        *node = bc_graph_input(graph, BC_OP_DATA, tree->index);
        if (bc_syntax_is(tree, BC_SYNTAX_OPERATOR, "!=")) {
            *node = bc_graph_op(graph, BC_OP_SUBTRACT, bc_graph_constant(graph, 1), *node, NULL);
        }
    } else if (tree->kind == BC_SYNTAX_NUMBER) {
        *node = bc_graph_constant(graph, tree->number);
    } else if (tree->kind == BC_SYNTAX_GROUP) {
        return bc_graph_lower(graph, tree->args[0], parameters, node, error);
    } else if (tree->kind == BC_SYNTAX_TEXT) {
        return BC_FAIL_AT(error, BC_ERR_EXPRESSION, tree,
                          "Text can only be compared with a column, by == or !=. To quote a "
                          "column's name, use backticks.");
    } else if (tree->kind == BC_SYNTAX_NAME) {
        return BC_FAIL_AT(error, BC_ERR_EXPRESSION, tree, "Only numbers can be used here.");
    } else {
        return lower_call(graph, tree, parameters, node, error);
    }
    return BC_OK;
}
