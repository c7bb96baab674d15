#include "core/model/design/formula.h"

#include "core/model/design/scope.h"
#include "core/model/terms/arguments.h"

#include <math.h>
#include <string.h>

/* Bounds the time of an expansion, which can grow as a power of the formula's length. */
enum { MAX_STEPS = 100000000, MAX_DEGREE = 32 };

typedef struct {
    bc_product *items; /* distinct */
    size_t count, capacity;
} product_list;

typedef struct {
    const bc_table *table;
    const bool *dot;
    bc_formula *formula;
    const char **labels; /* of the formula's variables */
    size_t *lines;       /* for each that is s(x): the variable x */
    bool removing;       /* under an odd number of minus signs */
    size_t steps;
    bc_arena *arena, *scratch;
    bc_error *error;
} expander;

static bc_status expand(expander *e, bc_syntax *tree, product_list *out);

bc_status bc_spell_columns(const bc_table *table, bc_syntax *tree, bool *dot, bc_error *error) {
    if (bc_term_kind_of(tree)) { /* its other arguments are constants */
        bc_transform term;
        BC_TRY(bc_match_arguments(tree, &term, error));
        return bc_spell_columns(table, term.arguments[0], dot, error);
    }
    if (tree->kind == BC_SYNTAX_NAME) {
        BC_TRY(bc_resolve_column(table, tree, error));
        if (dot && tree->kind == BC_SYNTAX_NAME) {
            dot[tree->index] = false;
        }
    }
    for (size_t a = 0; a < tree->count; a++) {
        BC_TRY(bc_spell_columns(table, tree->args[a], dot, error));
    }
    return BC_OK;
}

const char *bc_variable_label(const bc_syntax *tree, bc_arena *arena) {
    if (tree->kind == BC_SYNTAX_NAME) {
        return tree->text;
    }
    BC_SCRATCH_BUFFER(text);
    bc_syntax_print(tree, &text);
    arena->failed |= text.failed;
    return text.failed ? NULL : bc_arena_printf(arena, "%s", text.bytes);
}

static bc_status fail_size(const expander *e, const bc_syntax *at) {
    return BC_FAIL_AT(e->error, BC_ERR_LIMIT, at,
                      "The model has too many terms: it may have %d parameters, and %d variables "
                      "in an interaction. Use fewer predictors or interactions.",
                      BC_MAX_PARAMETERS, MAX_DEGREE);
}

static size_t position_in(expander *e, const product_list *list, bc_product product) {
    size_t at = 0;
    while (at < list->count && (list->items[at].count != product.count ||
                                memcmp(list->items[at].variables, product.variables,
                                       product.count * sizeof(size_t)) != 0)) {
        at++;
    }
    e->steps += at + 1;
    return at;
}

/* Adds the product of `a` and `b`, unless it is there. */
static bc_status add_product(expander *e, const bc_syntax *at, bc_product a, bc_product b,
                             product_list *list) {
    size_t merged[MAX_DEGREE], count = 0;
    for (size_t i = 0, j = 0; i < a.count || j < b.count; count++) {
        if (count == MAX_DEGREE) {
            return fail_size(e, at);
        }
        size_t left = i < a.count ? a.variables[i] : SIZE_MAX;
        size_t right = j < b.count ? b.variables[j] : SIZE_MAX;
        merged[count] = bc_min(left, right);
        i += left <= right;
        j += right <= left;
    }
    bool known = position_in(e, list, (bc_product){merged, count}) < list->count;
    e->steps += known ? 0 : 200; /* for its memory */
    if (e->steps > MAX_STEPS || (!known && list->count == BC_MAX_EFFECTS)) {
        return fail_size(e, at);
    }
    if (known) {
        return BC_OK;
    }
    size_t *variables = BC_COPY(e->arena, size_t, merged, count);
    if (list->count == list->capacity) {
        list->capacity = 2 * list->capacity + 1;
        bc_product *items = BC_NEW(e->scratch, bc_product, list->capacity);
        BC_TRY(bc_arena_status(e->scratch, e->error));
        for (size_t p = 0; p < list->count; p++) {
            items[p] = list->items[p];
        }
        list->items = items;
    }
    BC_TRY(bc_arena_status(e->arena, e->error));
    list->items[list->count++] = (bc_product){variables, count};
    return BC_OK;
}

/* Adds each of `list` times `factor`. */
static bc_status add_all(expander *e, const bc_syntax *at, bc_product factor, product_list list,
                         product_list *out) {
    for (size_t p = 0; p < list.count; p++) {
        BC_TRY(add_product(e, at, factor, list.items[p], out));
    }
    return BC_OK;
}

static bc_status add_crossed(expander *e, const bc_syntax *at, product_list left,
                             product_list right, product_list *out) {
    for (size_t p = 0; p < left.count; p++) {
        BC_TRY(add_all(e, at, left.items[p], right, out));
    }
    return BC_OK;
}

/* Adds each of `inner` times all the variables of `outer`. */
static bc_status add_nested(expander *e, const bc_syntax *at, product_list inner,
                            product_list outer, product_list *out) {
    bc_product all = {0};
    for (size_t p = 0; p < outer.count; p++) {
        product_list one = {0};
        BC_TRY(add_product(e, at, all, outer.items[p], &one));
        all = one.count ? one.items[0] : all;
    }
    return add_all(e, at, all, inner, out);
}

static bc_status add_variable(expander *e, bc_syntax *tree, product_list *out) {
    bc_formula *formula = e->formula;
    BC_TRY(bc_spell_columns(e->table, tree, NULL, e->error));
    const char *label = bc_variable_label(tree, e->scratch);
    BC_TRY(bc_arena_status(e->scratch, e->error));
    size_t index = 0;
    while (index < formula->variable_count && (formula->variables[index]->kind != tree->kind ||
                                               strcmp(e->labels[index], label) != 0)) {
        index++;
    }
    e->steps += index;
    if (index == BC_MAX_EFFECTS) {
        return fail_size(e, tree);
    }
    if (index == formula->variable_count) {
        e->labels[index] = label;
        formula->variables[formula->variable_count++] = tree;
    }
    return add_product(e, tree, (bc_product){&index, 1}, (bc_product){0}, out);
}

static bool is_smooth(const bc_syntax *tree) {
    const bc_term_kind *kind = bc_term_kind_of(tree);
    return kind && kind->shape == BC_GIVES_SMOOTH;
}

/* s(x, by = g) is g + s(x):g. Each variable marks its own tree, so the line gets a copy of x. */
static bc_status add_smooth(expander *e, const bc_syntax *call, product_list *out) {
    bc_transform term;
    BC_TRY(bc_match_arguments(call, &term, e->error));
    bc_syntax *by = bc_argument_named(&term, "by"), *plain = BC_COPY(e->arena, bc_syntax, call, 1);
    bc_syntax *x = BC_COPY(e->arena, bc_syntax, term.arguments[0], 1);
    bc_syntax **args = BC_NEW(e->arena, bc_syntax *, call->count);
    BC_TRY(bc_arena_status(e->arena, e->error));
    plain->args = args;
    plain->count = 0;
    for (size_t a = 0; a < call->count; a++) {
        args[plain->count] = call->args[a];
        plain->count += call->args[a] != by;
    }
    product_list line = {0}, smooth = {0};
    BC_TRY(add_variable(e, x, &line));
    BC_TRY(add_variable(e, plain, &smooth));
    if (line.count && smooth.count) {
        e->lines[*smooth.items->variables] = *line.items->variables;
    }
    if (!by) {
        return add_all(e, call, (bc_product){0}, smooth, out);
    }
    product_list factor = {0};
    BC_TRY(add_variable(e, by, &factor));
    BC_TRY(add_all(e, call, (bc_product){0}, factor, out));
    return add_crossed(e, call, smooth, factor, out);
}

static bc_status add_dot(expander *e, const bc_syntax *dot, product_list *out) {
    for (size_t c = 0; c < e->table->column_count; c++) {
        if (e->dot[c]) {
            bc_syntax *name = BC_COPY(e->arena, bc_syntax, dot, 1);
            BC_TRY(bc_arena_status(e->arena, e->error));
            name->text = e->table->columns[c].name;
            name->index = c;
            name->source = NULL;
            e->steps += 200;
            BC_TRY(add_variable(e, name, out));
        }
    }
    return BC_OK;
}

static bc_status add_offset(expander *e, bc_syntax *call) {
    if (call->count != 1 || e->removing) {
        return BC_FAIL_AT(e->error, BC_ERR_EXPRESSION, call,
                          "An offset has one argument, and is added: + offset(log(t)).");
    }
    BC_TRY(bc_spell_columns(e->table, call, NULL, e->error));
    bc_syntax *both[] = {e->formula->offset, call->args[0]};
    e->formula->offset =
        both[0] ? bc_syntax_new(e->arena, BC_SYNTAX_OPERATOR, "+", call->pointer, both, 2)
                : both[1];
    BC_TRY(bc_arena_status(e->arena, e->error));
    return e->formula->offset->height > BC_MAX_CHAIN ? fail_size(e, call) : BC_OK;
}

static bc_status add_group(expander *e, bc_syntax *bar) {
    if (e->removing) {
        return BC_FAIL_AT(e->error, BC_ERR_EXPRESSION, bar, "A group term is added: + (1 | g).");
    }
    if (e->formula->group_count == BC_MAX_GROUP_BARS) {
        return BC_FAIL_AT(e->error, BC_ERR_LIMIT, bar, "A formula may have %d group terms.",
                          BC_MAX_GROUP_BARS);
    }
    e->formula->groups[e->formula->group_count++] = bar;
    return BC_OK;
}

static bc_status expand_sum(expander *e, bc_syntax *tree, product_list *out) {
    for (size_t a = 0; a < tree->count; a++) {
        product_list more = {0};
        BC_TRY(expand(e, tree->args[a], a ? &more : out));
        BC_TRY(add_all(e, tree, (bc_product){0}, more, out));
    }
    return BC_OK;
}

static bc_status expand_difference(expander *e, bc_syntax *tree, product_list *out) {
    product_list removed = {0};
    if (tree->count == 2) {
        BC_TRY(expand(e, tree->args[0], out));
    }
    e->removing = !e->removing;
    BC_TRY(expand(e, tree->args[tree->count - 1], &removed));
    e->removing = !e->removing;
    size_t kept = 0;
    for (size_t p = 0; p < out->count; p++) {
        if (position_in(e, &removed, out->items[p]) == removed.count) {
            out->items[kept++] = out->items[p];
        }
    }
    out->count = kept;
    return BC_OK;
}

/* An operand of an interaction. R would drop the interaction with an offset in silence. */
static bc_status expand_operand(expander *e, bc_syntax *tree, product_list *out) {
    const bc_syntax *offset = e->formula->offset;
    size_t groups = e->formula->group_count;
    BC_TRY(expand(e, tree, out));
    if (e->formula->group_count != groups) {
        return BC_FAIL_AT(e->error, BC_ERR_EXPRESSION, tree,
                          "A group term cannot be in an interaction. For a slope that varies by "
                          "group, write (1 + x | g).");
    }
    if (e->formula->offset != offset) {
        return BC_FAIL_AT(e->error, BC_ERR_EXPRESSION, tree,
                          "An offset cannot be in an interaction. Add it as a term of its own.");
    }
    return BC_OK;
}

static bc_status expand_power(expander *e, bc_syntax *tree, product_list *out) {
    const bc_syntax *power = tree->args[1];
    if (power->kind != BC_SYNTAX_NUMBER || power->number < 1 ||
        power->number != floor(power->number)) {
        return BC_FAIL_AT(e->error, BC_ERR_EXPRESSION, tree,
                          "Here ^ gives interactions up to a whole degree, as in (a + b + c)^2. "
                          "For a power, write I(x^0.5).");
    }
    product_list base = {0};
    BC_TRY(expand_operand(e, tree->args[0], &base));
    if (base.count == 1 && power->number > 1) {
        return BC_FAIL_AT(e->error, BC_ERR_EXPRESSION, tree,
                          "In a formula, x^2 is x crossed with itself, which is just x. For a "
                          "power, write I(x^2).");
    }
    *out = base;
    for (size_t degree = 1; degree < bc_min(base.count, MAX_DEGREE + 1) && degree < power->number;
         degree++) {
        product_list higher = {0};
        BC_TRY(add_crossed(e, tree, base, *out, &higher));
        *out = higher;
    }
    return BC_OK;
}

/* a:b, a*b, a/b or a %in% b. */
static bc_status expand_interaction(expander *e, bc_syntax *tree, product_list *out) {
    product_list left = {0}, right = {0};
    BC_TRY(expand_operand(e, tree->args[0], &left));
    BC_TRY(expand_operand(e, tree->args[1], &right));
    if (!left.count || !right.count) {
        return BC_FAIL_AT(e->error, BC_ERR_EXPRESSION, tree,
                          "An interaction needs a variable on each side. For arithmetic, use I().");
    }
    char symbol = *tree->text;
    if (symbol == '%') {
        return add_nested(e, tree, left, right, out);
    }
    if (symbol != ':') {
        BC_TRY(add_all(e, tree, (bc_product){0}, left, out));
    }
    if (symbol == '/') {
        return add_nested(e, tree, right, left, out);
    }
    if (symbol == '*') {
        BC_TRY(add_all(e, tree, (bc_product){0}, right, out));
    }
    return add_crossed(e, tree, left, right, out);
}

static bc_status expand_operator(expander *e, bc_syntax *tree, product_list *out) {
    switch (*tree->text) {
    case '+':
        return expand_sum(e, tree, out);
    case '-':
        return expand_difference(e, tree, out);
    case '^':
        return expand_power(e, tree, out);
    case ':':
    case '*':
    case '/':
        return expand_interaction(e, tree, out);
    case '|':
        return BC_FAIL_AT(e->error, BC_ERR_EXPRESSION, tree,
                          "A group term goes in brackets, as in y ~ x + (1 | g). For \"or\", "
                          "write I(a | b).");
    case '~':
        return BC_FAIL_AT(e->error, BC_ERR_EXPRESSION, tree, "A formula has only one ~.");
    default:
        return strcmp(tree->text, "%in%") ? add_variable(e, tree, out)
                                          : expand_interaction(e, tree, out);
    }
}

/* `out` starts empty. */
static bc_status expand(expander *e, bc_syntax *tree, product_list *out) {
    if (tree->kind == BC_SYNTAX_OPERATOR) {
        return expand_operator(e, tree, out);
    }
    if (tree->kind == BC_SYNTAX_GROUP) {
        return bc_syntax_is(tree->args[0], BC_SYNTAX_OPERATOR, "|") ? add_group(e, tree->args[0])
                                                                    : expand(e, tree->args[0], out);
    }
    if (tree->kind == BC_SYNTAX_NUMBER) {
        e->formula->intercept = (tree->number == 1) != e->removing;
        return tree->number == 0 || tree->number == 1
                   ? BC_OK
                   : BC_FAIL_AT(e->error, BC_ERR_EXPRESSION, tree,
                                "The only numbers among a formula's terms are 1 and 0, for the "
                                "intercept. For arithmetic, use I().");
    }
    if (bc_syntax_is(tree, BC_SYNTAX_NAME, ".") && !tree->quoted) {
        return add_dot(e, tree, out);
    }
    if (bc_syntax_is(tree, BC_SYNTAX_CALL, "offset")) {
        return add_offset(e, tree);
    }
    return is_smooth(tree) ? add_smooth(e, tree, out) : add_variable(e, tree, out);
}

/* Moves each product with a smooth to the formula's, and leaves its straight line in `lines`. */
static bc_status split_smooths(expander *e, const bc_syntax *at, product_list all,
                               product_list *lines) {
    bc_formula *formula = e->formula;
    formula->smooths = BC_NEW(e->arena, bc_product, all.count);
    BC_TRY(bc_arena_status(e->arena, e->error));
    for (size_t p = 0; p < all.count; p++) {
        size_t rest[MAX_DEGREE], count = 0;
        bc_product line = {0};
        for (size_t i = 0; i < all.items[p].count; i++) {
            size_t v = all.items[p].variables[i];
            if (!is_smooth(formula->variables[v])) {
                rest[count++] = v;
            } else if (line.count || is_smooth(formula->variables[e->lines[v]])) {
                return BC_FAIL_AT(e->error, BC_ERR_EXPRESSION, formula->variables[v],
                                  "Two smooths cannot interact. For a surface, write ns(x, 4) * "
                                  "ns(z, 4).");
            } else {
                line = (bc_product){&e->lines[v], 1};
                formula->smooths[formula->smooth_count++] = all.items[p];
            }
        }
        BC_TRY(add_product(e, at, (bc_product){rest, count}, line, lines));
    }
    return BC_OK;
}

bc_status bc_formula_expand(bc_syntax *right, const bc_table *table, const bool *dot,
                            bc_arena *arena, bc_formula *formula, bc_error *error) {
    BC_SCRATCH(scratch);
    *formula = (bc_formula){BC_RESERVE(arena, bc_syntax *, BC_MAX_EFFECTS), .intercept = true};
    expander e = {table,
                  dot,
                  formula,
                  BC_RESERVE(&scratch, const char *, BC_MAX_EFFECTS),
                  BC_NEW(&scratch, size_t, BC_MAX_EFFECTS),
                  .arena = arena,
                  .scratch = &scratch,
                  .error = error};
    BC_TRY(bc_arena_status(arena, error));
    BC_TRY(bc_arena_status(&scratch, error));
    product_list written = {0}, list = {0};
    BC_TRY(expand(&e, right, &written));
    BC_TRY(split_smooths(&e, right, written, &list));

    formula->products = BC_NEW(arena, bc_product, list.count);
    BC_TRY(bc_arena_status(arena, error));
    for (size_t degree = 1; degree <= MAX_DEGREE; degree++) {
        for (size_t p = 0; p < list.count; p++) {
            if (list.items[p].count == degree) {
                formula->products[formula->product_count++] = list.items[p];
            }
        }
    }
    return BC_OK;
}

static bool contains_rest(bc_product whole, bc_product part, size_t except) {
    size_t w = 0;
    for (size_t p = 0; p < part.count; p++) {
        while (w < whole.count && whole.variables[w] < part.variables[p]) {
            w++;
        }
        if (part.variables[p] != except &&
            (w == whole.count || whole.variables[w] != part.variables[p])) {
            return false;
        }
    }
    return true;
}

bool bc_formula_has_margin(const bc_formula *formula, size_t product, size_t variable) {
    bool found = formula->products[product].count == 1;
    for (size_t earlier = 0; earlier < product && !found; earlier++) {
        found = contains_rest(formula->products[earlier], formula->products[product], variable);
    }
    return found;
}
