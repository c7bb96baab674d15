/* The text of formulas, priors and custom models, as trees. The grammar is R's, with Stan's bar
 * after a density's outcome. */
#pragma once

#include "core/base/buffer.h"
#include "core/base/strings.h"

enum {
    BC_MAX_EXPRESSION_BYTES = 100000,
    BC_MAX_NESTING = 64, /* of brackets, calls and signs */
    BC_MAX_CHAIN = 2500  /* the height of a tree, which a long sum adds to */
};

typedef enum {
    BC_SYNTAX_NUMBER,
    BC_SYNTAX_TEXT,
    BC_SYNTAX_NAME,
    BC_SYNTAX_CALL,     /* `text` is the function */
    BC_SYNTAX_OPERATOR, /* `text` is the symbol, with one operand or two. && is &, and || is | */
    BC_SYNTAX_GROUP     /* round brackets, around args[0] */
} bc_syntax_kind;

/* What a name, or a column's comparison with text, was found to stand for. */
typedef enum {
    BC_MEANS_ITSELF,
    BC_MEANS_DATA,    /* data column `index`. For `x != "a"`, that column holds x == "a" */
    BC_MEANS_VARIABLE /* parameter `index` */
} bc_meaning;

typedef struct bc_syntax {
    bc_syntax_kind kind;
    bool quoted;      /* a name in backticks */
    const char *text; /* of a number too, as it was written */
    double number;
    const char *keyword; /* of an argument that was written as keyword = value, or NULL */
    struct bc_syntax **args;
    size_t count, height;
    bc_meaning meaning;
    size_t index;

    const char *source;  /* the whole text, or NULL if the node was not parsed from one */
    size_t at;           /* in bytes */
    const char *pointer; /* to the field that holds it */
} bc_syntax;

/* `source` and `pointer` must live as long as the tree. */
bc_status bc_parse(const char *source, const char *pointer, bc_arena *arena, bc_syntax **tree,
                   bc_error *error);
/* A node with a copy of `args`. NULL, with the arena marked, on failure. */
bc_syntax *bc_syntax_new(bc_arena *arena, bc_syntax_kind kind, const char *text,
                         const char *pointer, bc_syntax *const *args, size_t count);

bool bc_syntax_is(const bc_syntax *node, bc_syntax_kind kind, const char *text);
/* Sets used[j] for each parameter j in the tree, which may be NULL. */
void bc_syntax_mark_variables(const bc_syntax *tree, bool *used);
/* Appends the tree as R would print it. */
void bc_syntax_print(const bc_syntax *node, bc_buffer *out);

/* Makes `error` point at the node's field, and say at which character the node is. */
void bc_syntax_locate(const bc_syntax *node, bc_error *error);
#define BC_FAIL_AT(error, status, node, ...)                                                       \
    (bc_error_set(error, status, "", -1, "", __VA_ARGS__), bc_syntax_locate(node, error), (status))

/* Whether a name that is not in backticks can start with this byte, or go on with it. */
bool bc_starts_name(char byte);
bool bc_continues_name(char byte);
