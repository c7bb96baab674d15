#include "api/export/translate.h"

#include "api/export/spellings.h"
#include "api/number_text.h"

#include <limits.h>
#include <math.h>
#include <string.h>

#define WORD_BYTES "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

/* How tightly an operator binds. Signs and powers are always bracketed as operands, because the
 * languages disagree about them. */
typedef enum { LOOSE, SUM, PRODUCT, ATOM } binding;

api_translator api_translator_new(api_dialect dialect, const bc_model *model, const bc_rows *rows,
                                  bc_arena *arena) {
    size_t variables = model->predictor_count ? model->predictor_count : model->dimension;
    return (api_translator){.dialect = dialect,
                            .model = model,
                            .rows = rows,
                            .arena = arena,
                            .defined = BC_NEW(arena, bool, bc_function_count),
                            .columns = BC_NEW(arena, const char *, model->width),
                            .variables = BC_NEW(arena, const char *, variables),
                            .counted = BC_NEW(arena, bool, model->width)};
}

void api_translator_free(api_translator *translator) {
    bc_buffer_free(&translator->definitions);
}

static bool is_word(const char *text) {
    size_t length = strlen(text);
    return length > 0 && strspn(text, WORD_BYTES) == length && text[length - 1] != '_';
}

static bool is_stan_integer(double value) {
    return value == floor(value) && fabs(value) <= INT_MAX;
}

bool api_holds_stan_integers(const bc_rows *rows, size_t column) {
    size_t i = 0;
    while (i < rows->count && is_stan_integer(bc_rows_column(rows, column)[i])) {
        i++;
    }
    return i == rows->count;
}

const char *api_parameter_identifier(const bc_model *model, size_t parameter, bc_arena *arena) {
    const char *name = model->spec->parameters[parameter].name;
    name = is_word(name) ? bc_arena_printf(arena, "p_%s", name)
                         : bc_arena_printf(arena, "p%zu", parameter + 1);
    return name ? name : "";
}

void api_translate_number(api_dialect dialect, double number, bc_buffer *out) {
    if (isinf(number)) {
        bc_buffer_printf(out, "%s%s", number < 0 ? "-" : "",
                         dialect == API_STAN ? "positive_infinity()" : "np.inf");
        return;
    }
    char text[API_NUMBER_TEXT_SIZE];
    api_number_text(number, text);
    bc_buffer_printf(out, "%s%s", text, strpbrk(text, ".e") ? "" : ".0");
}

static const bc_syntax *unwrapped(const bc_syntax *node) {
    while (node->kind == BC_SYNTAX_GROUP ||
           (bc_syntax_is(node, BC_SYNTAX_OPERATOR, "+") && node->count == 1)) {
        node = node->args[0];
    }
    return node;
}

static bool is_arithmetic(const bc_syntax *node) {
    return node->kind == BC_SYNTAX_OPERATOR && !node->text[1] && strchr("+-*/^", *node->text);
}

static binding binding_of(const bc_syntax *node) {
    if (!is_arithmetic(node)) {
        return ATOM;
    }
    if (node->count == 1 || *node->text == '^') {
        return LOOSE;
    }
    return strchr("+-", *node->text) ? SUM : PRODUCT;
}

static void print_operand(api_translator *translator, const bc_syntax *node, binding least,
                          bc_buffer *out) {
    bool bracketed = binding_of(unwrapped(node)) < least;
    bc_buffer_printf(out, "%s", bracketed ? "(" : "");
    api_translate(translator, node, out);
    bc_buffer_printf(out, "%s", bracketed ? ")" : "");
}

static void print_arithmetic(api_translator *translator, const bc_syntax *node, bc_buffer *out) {
    binding own = binding_of(node);
    if (node->count == 2) {
        bool power = *node->text == '^';
        print_operand(translator, node->args[0], power ? ATOM : own, out);
        bc_buffer_printf(out, " %s ", power && translator->dialect != API_STAN ? "**" : node->text);
    } else {
        bc_buffer_printf(out, "-");
    }
    print_operand(translator, node->args[node->count - 1], own == SUM ? PRODUCT : ATOM, out);
}

static void print_data(const api_translator *translator, const bc_syntax *node, bc_buffer *out) {
    bool negated = bc_syntax_is(node, BC_SYNTAX_OPERATOR, "!=");
    bool integer = translator->counted && translator->counted[node->index];
    const char *before = negated ? "(1.0 - " : (integer ? "(1.0 * " : "");
    bc_buffer_printf(out, "%s%s%s", before, translator->columns[node->index], *before ? ")" : "");
}

/* How many of a function's leading arguments Stan takes as integers: the outcome and the trials. */
static size_t count_arguments(const bc_function *function) {
    return function->support == BC_ON_COUNTS ? strspn(function->arguments, "yn") : 0;
}

static bool is_count(const api_translator *translator, const bc_syntax *node) {
    node = unwrapped(node);
    if (node->meaning == BC_MEANS_DATA) {
        return translator->counted && api_holds_stan_integers(translator->rows, node->index);
    }
    return node->kind == BC_SYNTAX_NUMBER && is_stan_integer(node->number);
}

static void print_count(api_translator *translator, const bc_syntax *node, bc_buffer *out) {
    node = unwrapped(node);
    if (node->meaning == BC_MEANS_DATA) {
        translator->counted[node->index] = true;
        bc_buffer_printf(out, "%s%s", bc_syntax_is(node, BC_SYNTAX_OPERATOR, "!=") ? "1 - " : "",
                         translator->columns[node->index]);
    } else {
        bc_buffer_printf(out, "%.0f", node->number);
    }
}

static bool is_native(const api_translator *translator, const bc_function *function,
                      const bc_syntax *call) {
    bool native = translator->dialect == API_STAN && api_stan_has(function);
    for (size_t a = 0; native && a < count_arguments(function); a++) {
        native = is_count(translator, call->args[a]);
    }
    return native;
}

/* Stan gives a meaning to the language's suffixes, such as _lpdf, so its names end otherwise. */
static void print_defined_name(api_dialect dialect, const bc_function *function, bc_buffer *out) {
    static const char *const words[][2] = {
        {"!", "is_zero"},         {"&", "both"}, {"|", "either"}, {"%%", "modulo"},
        {"as.numeric", "number"},
    };
    const char *name = function->name;
    for (size_t i = 0; i < BC_COUNT(words); i++) {
        name = strcmp(name, words[i][0]) == 0 ? words[i][1] : name;
    }
    bc_buffer_printf(out, "%s%s", name, dialect == API_STAN ? "_of" : "");
}

/* Adds the function's definition, after those of the functions that it calls. */
static void define(api_translator *translator, const bc_function *function) {
    if (translator->defined[function - bc_functions]) {
        return;
    }
    translator->defined[function - bc_functions] = true;
    bc_syntax *tree;
    bc_error ignored;
    if (bc_parse(api_definition(function), "", translator->arena, &tree, &ignored) != BC_OK) {
        translator->arena->failed = true;
        return;
    }
    bool stan = translator->dialect == API_STAN;
    BC_SCRATCH_BUFFER(own);
    bc_buffer_printf(&own, "%s", stan ? "  real " : "\n\ndef ");
    print_defined_name(translator->dialect, function, &own);
    bc_buffer_printf(&own, "(");
    for (const char *letter = function->arguments; *letter; letter++) {
        bc_buffer_printf(&own, "%s%c%s", stan ? "real " : "", *letter, letter[1] ? ", " : "");
    }
    bc_buffer_printf(&own, "%s\n    return ", stan ? ") {" : "):");
    api_translate(translator, tree, &own);
    bc_buffer_printf(&own, "%s\n", stan ? ";\n  }" : "");
    bc_buffer_append(&translator->definitions, own.bytes, own.size);
    translator->arena->failed |= own.failed;
}

static void print_call(api_translator *translator, const bc_function *function,
                       const bc_syntax *call, size_t count, bc_buffer *out);

/* Argument `position` of a call on the first `count` of call->args: f(a, b, c) is f(f(a, b), c). */
static void print_argument(api_translator *translator, const bc_function *function,
                           const bc_syntax *call, size_t count, size_t position, bc_buffer *out) {
    size_t folded = count - strlen(function->arguments);
    if (folded > 0 && position == 0) {
        print_call(translator, function, call, count - 1, out);
    } else {
        api_translate(translator, call->args[folded + position], out);
    }
}

/* Stan evaluates only the branch that is taken, and the Python tools evaluate both. */
static const char python_branches[] =
    "\n\ndef branches(condition, yes, no, *parameters):\n"
    "    \"\"\"Keeps a branch that is not finite in other rows from spoiling the gradient.\"\"\"\n"
    "    where = %s.where\n"
    "    return where(condition, yes(*(where(condition, p, 1.0) for p in parameters)),\n"
    "                 no(*(where(condition, 1.0, p) for p in parameters)))\n";

/* Writes a custom model's ifelse as a call of `branches`, unless its branches have no parameter. */
static bool print_branches(api_translator *translator, const bc_syntax *call, bc_buffer *out) {
    const bc_model *model = translator->model;
    if (model->family->input != BC_INPUT_EXPRESSION) {
        return false;
    }
    bool used[BC_MAX_PARAMETERS] = {0};
    bc_syntax_mark_variables(call->args[1], used);
    bc_syntax_mark_variables(call->args[2], used);
    BC_SCRATCH_BUFFER(list);
    for (size_t j = 0; j < model->dimension; j++) {
        if (used[j]) {
            bc_buffer_printf(&list, "%s%s", list.size > 0 ? ", " : "", translator->variables[j]);
        }
    }
    translator->arena->failed |= list.failed;
    if (list.size == 0 || list.failed) {
        return false;
    }
    if (!translator->defined[BC_OP_IFELSE]) {
        translator->defined[BC_OP_IFELSE] = true;
        bc_buffer_printf(&translator->definitions, python_branches,
                         translator->dialect == API_PYMC ? "pt" : "jnp");
    }
    bc_buffer_printf(out, "branches(");
    api_translate(translator, call->args[0], out);
    for (size_t a = 1; a <= 2; a++) {
        bc_buffer_printf(out, ", lambda %s: ", list.bytes);
        api_translate(translator, call->args[a], out);
    }
    bc_buffer_printf(out, ", %s)", list.bytes);
    return true;
}

static void print_call(api_translator *translator, const bc_function *function,
                       const bc_syntax *call, size_t count, bc_buffer *out) {
    if (function == &bc_functions[BC_OP_IFELSE] && translator->dialect != API_STAN &&
        print_branches(translator, call, out)) {
        return;
    }
    const char *pattern = api_spelling(translator->dialect, function);
    if (pattern) {
        for (const char *blank; (blank = strchr(pattern, '$')); pattern = blank + 2) {
            bc_buffer_append(out, pattern, blank - pattern);
            print_argument(translator, function, call, count, blank[1] - '1', out);
        }
        bc_buffer_printf(out, "%s", pattern);
        return;
    }
    bool native = is_native(translator, function, call);
    if (native) {
        bc_buffer_printf(out, "%s", function->name);
    } else {
        define(translator, function);
        print_defined_name(translator->dialect, function, out);
    }
    bc_buffer_printf(out, "(");
    size_t arity = strlen(function->arguments);
    for (size_t a = 0; a < arity; a++) {
        if (native && a < count_arguments(function)) {
            print_count(translator, call->args[a], out);
        } else {
            print_argument(translator, function, call, count, a, out);
        }
        bool bar = native && a == 0 && function->support != BC_NOT_A_DENSITY;
        bc_buffer_printf(out, "%s", bar ? " | " : (a + 1 < arity ? ", " : ""));
    }
    bc_buffer_printf(out, ")");
}

void api_translate(api_translator *translator, const bc_syntax *tree, bc_buffer *out) {
    if (translator->arena->failed) {
        return;
    }
    tree = unwrapped(tree);
    if (tree->meaning == BC_MEANS_DATA) {
        print_data(translator, tree, out);
    } else if (tree->meaning == BC_MEANS_VARIABLE) {
        bc_buffer_printf(out, "%s", translator->variables[tree->index]);
    } else if (tree->kind == BC_SYNTAX_NUMBER) {
        api_translate_number(translator->dialect, tree->number, out);
    } else if (tree->kind == BC_SYNTAX_NAME) {
        /* Every name of the user's has a meaning, so this is a definition's argument. */
        bc_buffer_printf(out, "%c", *tree->text);
    } else if (is_arithmetic(tree)) {
        print_arithmetic(translator, tree, out);
    } else {
        print_call(translator, bc_function_named(tree->text, tree->count), tree, tree->count, out);
    }
}
