/* Precedence climbing, over R's operators. */
#include "core/base/numerals.h"
#include "core/model/expression/syntax.h"
#include "core/model/terms/kind.h"

#include <math.h>
#include <string.h>

enum { TILDE = 1, OR, AND, NOT, COMPARISON, SUM, PRODUCT, PERCENT, COLON, SIGN, POWER };

typedef struct {
    const char *written, *symbol;
    int precedence;
} infix;

/* Each comes before any that it starts with. */
static const infix infixes[] = {
    {"~", "~", TILDE},        {"||", "|", OR},          {"|", "|", OR},
    {"&&", "&", AND},         {"&", "&", AND},          {"==", "==", COMPARISON},
    {"!=", "!=", COMPARISON}, {"<=", "<=", COMPARISON}, {">=", ">=", COMPARISON},
    {"<", "<", COMPARISON},   {">", ">", COMPARISON},   {"+", "+", SUM},
    {"-", "-", SUM},          {"**", "^", POWER},       {"*", "*", PRODUCT},
    {"/", "/", PRODUCT},      {"%%", "%%", PERCENT},    {"%in%", "%in%", PERCENT},
    {":", ":", COLON},        {"^", "^", POWER},
};

typedef struct {
    const char *source, *pointer;
    size_t at, nesting;
    bc_arena *arena;
    bc_error *error;
} parser;

static bc_status parse_from(parser *p, int precedence, bc_syntax **tree);

static char peek(parser *p) {
    p->at += strspn(p->source + p->at, " \t\r\n");
    return p->source[p->at];
}

static bool take(parser *p, char expected) {
    bool found = peek(p) == expected;
    p->at += found;
    return found;
}

static bc_status fail(const parser *p, bc_status status, size_t at, const char *message) {
    bc_syntax place = {.source = p->source, .pointer = p->pointer, .at = at};
    return BC_FAIL_AT(p->error, status, &place, "%s", message);
}

static bc_status fail_expecting(parser *p, const char *message) {
    if (peek(p) == '=') {
        message = "Write == to compare. Arguments go by position, and have no names.";
    }
    return fail(p, BC_ERR_EXPRESSION, p->at, message);
}

static bc_status make(parser *p, bc_syntax_kind kind, const char *text, size_t at,
                      bc_syntax *const *args, size_t count, bc_syntax **tree) {
    bc_syntax *node = bc_syntax_new(p->arena, kind, text, p->pointer, args, count);
    if (!node) {
        return BC_FAIL_MEMORY(p->error);
    }
    node->source = p->source;
    node->at = at;
    *tree = node;
    if (node->height > BC_MAX_CHAIN) {
        return BC_FAIL_AT(p->error, BC_ERR_LIMIT, node,
                          "More than %d operations follow one another. Use fewer terms.",
                          BC_MAX_CHAIN);
    }
    return BC_OK;
}

static bc_status parse_number(parser *p, bc_syntax **tree) {
    size_t at = p->at;
    double value = 0;
    p->at += bc_read_numeral(p->source + at, &value);
    if (bc_continues_name(p->source[p->at])) {
        return fail(p, BC_ERR_EXPRESSION, at,
                    "This is not a number. Write * to multiply, and put a name that starts with a "
                    "digit in backticks.");
    }
    if (!isfinite(value)) {
        return fail(p, BC_ERR_EXPRESSION, at, "This number is too large.");
    }
    const char *text = bc_arena_printf(p->arena, "%.*s", (int)(p->at - at), p->source + at);
    BC_TRY(make(p, BC_SYNTAX_NUMBER, text, at, NULL, 0, tree));
    (*tree)->number = value;
    return BC_OK;
}

/* Text, or a name in backticks. A backslash makes the next character literal. */
static bc_status parse_quoted(parser *p, bc_syntax **tree) {
    size_t at = p->at, end = at + 1;
    char quote = p->source[at];
    while (p->source[end] && p->source[end] != quote) {
        end += p->source[end] == '\\' && p->source[end + 1] ? 2 : 1;
    }
    if (!p->source[end]) {
        return fail(p, BC_ERR_EXPRESSION, at, "This quote is never closed.");
    }
    char *text = BC_NEW(p->arena, char, end - at);
    BC_TRY(make(p, quote == '`' ? BC_SYNTAX_NAME : BC_SYNTAX_TEXT, text, at, NULL, 0, tree));
    for (size_t from = at + 1; from < end; from++) {
        from += p->source[from] == '\\';
        *text++ = p->source[from];
    }
    (*tree)->quoted = true;
    p->at = end + 1;
    return BC_OK;
}

static bool takes_bar(const char *function) {
    const char *suffix = strrchr(function, '_');
    return suffix && (!strcmp(suffix, "_lpdf") || !strcmp(suffix, "_lpmf") ||
                      !strcmp(suffix, "_lcdf") || !strcmp(suffix, "_lccdf"));
}

/* The keyword of `keyword = value`, or NULL. Only the kinds of term, and their seq(), have any. */
static const char *take_keyword(parser *p, const char *function) {
    size_t length = 0;
    const char *name = bc_starts_name(peek(p)) ? p->source + p->at : "";
    while (bc_continues_name(name[length])) {
        length++;
    }
    const char *sign = name + length + strspn(name + length, " \t\r\n");
    if (sign[0] != '=' || sign[1] == '=' ||
        (!bc_term_kind_named(function) && strcmp(function, "seq") != 0)) {
        return NULL;
    }
    p->at = (size_t)(sign + 1 - p->source);
    return bc_arena_printf(p->arena, "%.*s", (int)length, name);
}

static bc_status parse_call(parser *p, const char *name, size_t at, bc_syntax **tree) {
    BC_SCRATCH_BUFFER(args);
    bool more = peek(p) != ')';
    while (more) {
        bool outcome = args.size == 0 && takes_bar(name);
        bc_syntax *arg;
        const char *keyword = take_keyword(p, name);
        BC_TRY(parse_from(p, outcome ? AND : OR, &arg));
        arg->keyword = keyword;
        bc_buffer_append(&args, &arg, sizeof(bc_syntax *));
        BC_TRY(bc_buffer_status(&args, p->error));
        more = take(p, ',') || (outcome && take(p, '|'));
    }
    if (!take(p, ')')) {
        return fail_expecting(p, "Expected an operator, a comma or a closing bracket.");
    }
    return make(p, BC_SYNTAX_CALL, name, at, (bc_syntax **)args.bytes,
                args.size / sizeof(bc_syntax *), tree);
}

static bc_status parse_name(parser *p, bc_syntax **tree) {
    size_t at = p->at;
    while (bc_continues_name(p->source[p->at])) {
        p->at++;
        p->at += strncmp(p->source + p->at, "::", 2) == 0 ? 2 : 0; /* as in splines::ns */
    }
    const char *name = bc_arena_printf(p->arena, "%.*s", (int)(p->at - at), p->source + at);
    BC_TRY(bc_arena_status(p->arena, p->error));
    return take(p, '(') ? parse_call(p, name, at, tree)
                        : make(p, BC_SYNTAX_NAME, name, at, NULL, 0, tree);
}

static bool is_digit(char byte) {
    return byte >= '0' && byte <= '9';
}

static bc_status parse_operand(parser *p, bc_syntax **tree) {
    char first = peek(p);
    size_t at = p->at;
    bc_syntax *inner;
    if (is_digit(first) || (first == '.' && is_digit(p->source[at + 1]))) {
        return parse_number(p, tree);
    }
    if (bc_starts_name(first)) {
        return parse_name(p, tree);
    }
    if (first == '`' || first == '"' || first == '\'') {
        return parse_quoted(p, tree);
    }
    if (take(p, '(')) {
        BC_TRY(parse_from(p, OR, &inner));
        if (!take(p, ')')) {
            return fail_expecting(p, "Expected an operator or a closing bracket.");
        }
        return make(p, BC_SYNTAX_GROUP, "(", at, &inner, 1, tree);
    }
    if (take(p, '-') || take(p, '+') || take(p, '!')) {
        BC_TRY(parse_from(p, first == '!' ? NOT : SIGN, &inner));
        const char *sign = first == '-' ? "-" : "+";
        return make(p, BC_SYNTAX_OPERATOR, first == '!' ? "!" : sign, at, &inner, 1, tree);
    }
    return fail(p, BC_ERR_EXPRESSION, at, "Expected a name, a number or an opening bracket.");
}

static const infix *next_infix(parser *p) {
    peek(p);
    for (size_t i = 0; i < BC_COUNT(infixes); i++) {
        if (!strncmp(p->source + p->at, infixes[i].written, strlen(infixes[i].written))) {
            return &infixes[i];
        }
    }
    return NULL;
}

/* An operand, and the operators after it that bind at least as tightly as `precedence`. */
static bc_status parse_from(parser *p, int precedence, bc_syntax **tree) {
    if (p->nesting++ > BC_MAX_NESTING) {
        bc_syntax place = {.source = p->source, .pointer = p->pointer, .at = p->at};
        return BC_FAIL_AT(p->error, BC_ERR_LIMIT, &place,
                          "This is nested more than %d deep. Use fewer brackets.", BC_MAX_NESTING);
    }
    BC_TRY(parse_operand(p, tree));
    bool compared = false;
    for (const infix *next; (next = next_infix(p)) && next->precedence >= precedence;) {
        size_t at = p->at;
        if (compared && next->precedence == COMPARISON) {
            return fail(p, BC_ERR_EXPRESSION, at, "Join two comparisons with &: a < x & x < b.");
        }
        compared = next->precedence == COMPARISON;
        p->at += strlen(next->written);
        bc_syntax *args[2] = {*tree};
        BC_TRY(parse_from(p, next->precedence + (next->precedence != POWER), &args[1]));
        BC_TRY(make(p, BC_SYNTAX_OPERATOR, next->symbol, at, args, 2, tree));
    }
    p->nesting--;
    return BC_OK;
}

bc_status bc_parse(const char *source, const char *pointer, bc_arena *arena, bc_syntax **tree,
                   bc_error *error) {
    if (strlen(source) > BC_MAX_EXPRESSION_BYTES) {
        return BC_FAIL_FIELD(error, BC_ERR_LIMIT, pointer,
                             "This is longer than %d bytes. Shorten it.", BC_MAX_EXPRESSION_BYTES);
    }
    parser p = {.source = source, .pointer = pointer, .arena = arena, .error = error};
    BC_TRY(parse_from(&p, TILDE, tree));
    if (peek(&p)) {
        return fail_expecting(&p, peek(&p) == ')'
                                      ? "This bracket closes nothing."
                                      : "Expected an operator. Put a name that has spaces or "
                                        "punctuation in backticks.");
    }
    return BC_OK;
}
