/* A kind of term, such as ns() or cut(), is a function of one variable that first looks at all of
 * its values. A kind is one file, and one entry in kinds.c.
 *
 * What it learns from the used rows is a list of numbers. That is saved with the model, so a row's
 * columns depend on no other row of a later table. */
#pragma once

#include "core/model/expression/syntax.h"
#include "core/model/terms/values.h"

enum { BC_MAX_TERM_ARGUMENTS = 6, BC_MAX_TERM_COLUMNS = 200 };

typedef enum {
    BC_GIVES_NUMBER,
    BC_GIVES_LEVEL, /* a position in `levels`, or NaN if the value has none */
    BC_GIVES_BASIS,
    BC_GIVES_SMOOTH /* a basis with no straight line, whose coefficients share one variance */
} bc_term_shape;

/* One call of a kind in a formula. */
typedef struct {
    const struct bc_term_kind *kind;
    const bc_syntax *call;
    bc_syntax *arguments[BC_MAX_TERM_ARGUMENTS]; /* in the kind's order, and NULL where absent */

    /* Set by `build`. */
    size_t width; /* 0 until then */
    bc_strings levels;
    const void *state;
} bc_transform;

typedef struct bc_term_kind {
    const char *name, *example;
    const char *keywords[BC_MAX_TERM_ARGUMENTS]; /* the variable's first */
    size_t positional;                           /* how many may go without their keyword */
    bc_term_shape shape;

    bc_status (*learn)(const bc_transform *term, const bc_values *values, bc_arena *arena,
                       bc_numbers *learnt, bc_error *error);
    /* `learnt` lives as long as `arena`, and may come from a damaged file. */
    bc_status (*build)(bc_transform *term, bc_numbers learnt, bc_arena *arena, bc_error *error);
    /* Fills `width` columns of `out`, BC_CHUNK_ROWS apart. With one column, `out` may be `x`. */
    void (*evaluate)(const bc_transform *term, size_t count, const double *x, double *out);
} bc_term_kind;

/* NULL if there is no such kind. The name may have R's package in front, as splines::ns does. */
const bc_term_kind *bc_term_kind_named(const char *name);
/* The kind that `tree` calls, or NULL. */
const bc_term_kind *bc_term_kind_of(const bc_syntax *tree);

#define BC_FAIL_LEARNT(error)                                                                      \
    BC_FAIL(error, BC_ERR_CORRUPT, "The saved knots or scales do not fit the model.")
