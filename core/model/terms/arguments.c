#include "core/model/terms/arguments.h"

#include "core/model/expression/graph.h"

#include <math.h>
#include <string.h>

enum { MOST_NUMBERS = 2000 };

static size_t position_of(const bc_term_kind *kind, const char *keyword) {
    size_t at = 0;
    while (at < BC_MAX_TERM_ARGUMENTS &&
           (!kind->keywords[at] || strcmp(kind->keywords[at], keyword) != 0)) {
        at++;
    }
    return at;
}

static bc_status fail_argument(const bc_term_kind *kind, const bc_syntax *at, const char *fault,
                               bc_error *error) {
    BC_SCRATCH_BUFFER(keywords);
    for (size_t k = 0; k < BC_MAX_TERM_ARGUMENTS && kind->keywords[k]; k++) {
        bc_buffer_printf(&keywords, "%s%s%s", k ? ", " : "", kind->keywords[k],
                         k < kind->positional ? "" : " =");
    }
    BC_TRY(bc_buffer_status(&keywords, error));
    return BC_FAIL_AT(error, BC_ERR_EXPRESSION, at, "%s It takes %s(%s), as in %s.", fault,
                      kind->name, keywords.bytes, kind->example);
}

bc_status bc_match_arguments(const bc_syntax *call, bc_transform *term, bc_error *error) {
    const bc_term_kind *kind = bc_term_kind_of(call);
    *term = (bc_transform){kind, .call = call};
    for (size_t a = 0; a < call->count; a++) {
        bc_syntax *argument = call->args[a];
        if (!argument->keyword) {
            continue;
        }
        size_t at = position_of(kind, argument->keyword);
        if (at == BC_MAX_TERM_ARGUMENTS || term->arguments[at]) {
            return fail_argument(kind, argument,
                                 "This term has no such argument, or has it already.", error);
        }
        term->arguments[at] = argument;
    }
    for (size_t a = 0, at = 0; a < call->count; a++) {
        if (call->args[a]->keyword) {
            continue;
        }
        while (at < kind->positional && term->arguments[at]) {
            at++;
        }
        if (at == kind->positional) {
            return fail_argument(kind, call->args[a], "This is one argument too many.", error);
        }
        term->arguments[at] = call->args[a];
    }
    return term->arguments[0] ? BC_OK
                              : fail_argument(kind, call, "This term has no variable.", error);
}

bc_syntax *bc_argument_named(const bc_transform *term, const char *keyword) {
    size_t at = position_of(term->kind, keyword);
    return at < BC_MAX_TERM_ARGUMENTS ? term->arguments[at] : NULL;
}

static bool has_name(const bc_syntax *tree) {
    bool found = tree->kind == BC_SYNTAX_NAME;
    for (size_t a = 0; a < tree->count; a++) {
        found |= has_name(tree->args[a]);
    }
    return found;
}

static bc_status read_number(const bc_syntax *tree, double *number, bc_error *error) {
    if (tree->kind == BC_SYNTAX_OPERATOR && tree->count == 1 && *tree->text != '!') {
        BC_TRY(read_number(tree->args[0], number, error));
        *number *= *tree->text == '-' ? -1 : 1;
        return BC_OK;
    }
    if (bc_syntax_is(tree, BC_SYNTAX_NAME, "Inf")) {
        *number = INFINITY;
        return BC_OK;
    }
    if (has_name(tree)) {
        return BC_FAIL_AT(error, BC_ERR_EXPRESSION, tree,
                          "Only numbers can be used here. Write them out, as in 4 or c(1, 2.5).");
    }
    BC_SCRATCH_GRAPH(graph, tree->pointer);
    bc_node *node;
    BC_TRY(bc_graph_lower(&graph, tree, NULL, &node, error));
    BC_TRY(bc_graph_status(&graph, error));
    *number = node->value;
    return isnan(*number) ? BC_FAIL_AT(error, BC_ERR_EXPRESSION, tree, "This is not a number.")
                          : BC_OK;
}

/* a:b, or seq(from, to, by). */
static bc_status read_sequence(const bc_syntax *tree, bc_buffer *numbers, bc_error *error) {
    static const char *const keywords[] = {"from", "to", "by"};
    double given[BC_COUNT(keywords)] = {0};
    bool valid = tree->count == 2 || tree->count == 3;
    for (size_t a = 0; a < tree->count && valid; a++) {
        valid = !tree->args[a]->keyword || strcmp(tree->args[a]->keyword, keywords[a]) == 0;
        BC_TRY(read_number(tree->args[a], &given[a], error));
    }
    double from = given[0], to = given[1], by = tree->count == 3 ? given[2] : to < from ? -1 : 1;
    double steps = floor((to - from) / by + 1e-10);
    if (!valid || !isfinite(by) || !(steps >= 0 && steps < MOST_NUMBERS)) {
        return BC_FAIL_AT(error, BC_ERR_EXPRESSION, tree,
                          "A sequence is seq(from, to, by), and has from 1 to %d numbers.",
                          MOST_NUMBERS);
    }
    for (size_t k = 0; k <= (size_t)steps; k++) {
        volatile double distance = k * by; /* rounded before it is added, as R's is */
        double number = by > 0 ? fmin(from + distance, to) : fmax(from + distance, to);
        bc_buffer_append(numbers, &number, sizeof number);
    }
    return BC_OK;
}

static bc_status read_numbers(const bc_syntax *tree, bc_buffer *numbers, bc_error *error) {
    if (bc_syntax_is(tree, BC_SYNTAX_CALL, "c")) {
        for (size_t a = 0; a < tree->count; a++) {
            BC_TRY(read_numbers(tree->args[a], numbers, error));
        }
    } else if (bc_syntax_is(tree, BC_SYNTAX_CALL, "seq") ||
               bc_syntax_is(tree, BC_SYNTAX_OPERATOR, ":")) {
        BC_TRY(read_sequence(tree, numbers, error));
    } else {
        double number;
        BC_TRY(read_number(tree, &number, error));
        bc_buffer_append(numbers, &number, sizeof number);
    }
    if (numbers->size > MOST_NUMBERS * sizeof(double)) {
        return BC_FAIL_AT(error, BC_ERR_LIMIT, tree, "A list may have %d numbers.", MOST_NUMBERS);
    }
    return bc_buffer_status(numbers, error);
}

bc_status bc_numbers_argument(const bc_transform *term, size_t position, bc_arena *arena,
                              bc_numbers *numbers, bc_error *error) {
    if (!term->arguments[position]) {
        return BC_OK;
    }
    BC_SCRATCH_BUFFER(list);
    BC_TRY(read_numbers(term->arguments[position], &list, error));
    if (!list.size) {
        return BC_FAIL_AT(error, BC_ERR_EXPRESSION, term->arguments[position],
                          "This list has no numbers.");
    }
    numbers->count = list.size / sizeof(double);
    numbers->items = BC_COPY(arena, double, list.bytes, numbers->count);
    return bc_arena_status(arena, error);
}

bc_status bc_number_argument(const bc_transform *term, size_t position, double *number,
                             bc_error *error) {
    return term->arguments[position] ? read_number(term->arguments[position], number, error)
                                     : BC_OK;
}

bc_status bc_count_argument(const bc_transform *term, size_t position, size_t least, size_t most,
                            size_t *count, bc_error *error) {
    const bc_syntax *argument = term->arguments[position];
    double number;
    if (!argument) {
        return BC_OK;
    }
    BC_TRY(read_number(argument, &number, error));
    if (number < least || number > most || number != floor(number)) {
        return BC_FAIL_AT(error, BC_ERR_EXPRESSION, argument,
                          "Here `%s` of %s() is a whole number from %zu to %zu.",
                          term->kind->keywords[position], term->kind->name, least, most);
    }
    *count = (size_t)number;
    return BC_OK;
}

int bc_written_truth(const bc_syntax *tree) {
    if (bc_syntax_is(tree, BC_SYNTAX_NAME, "TRUE") || bc_syntax_is(tree, BC_SYNTAX_NAME, "T")) {
        return 1;
    }
    bool no =
        bc_syntax_is(tree, BC_SYNTAX_NAME, "FALSE") || bc_syntax_is(tree, BC_SYNTAX_NAME, "F");
    return no ? 0 : -1;
}

bc_status bc_flag_argument(const bc_transform *term, size_t position, bool *flag, bc_error *error) {
    const bc_syntax *argument = term->arguments[position];
    if (argument && bc_written_truth(argument) < 0) {
        return BC_FAIL_AT(error, BC_ERR_EXPRESSION, argument, "`%s` of %s() is TRUE or FALSE.",
                          term->kind->keywords[position], term->kind->name);
    }
    *flag = argument ? bc_written_truth(argument) == 1 : *flag;
    return BC_OK;
}
