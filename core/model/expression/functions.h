/* The functions of the language. A few are operations with a kernel and a rule for each partial
 * derivative. The rest, and those rules, are written in the language itself. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { BC_MAX_OPERANDS = 3, BC_MAX_ARGUMENTS = 4 };

typedef enum {
    BC_OP_ADD,
    BC_OP_SUBTRACT,
    BC_OP_MULTIPLY,
    BC_OP_DIVIDE,
    BC_OP_NEGATE,
    BC_OP_TIMES, /* a product in which 0 wins over NaN and infinity */
    BC_OP_POWER,
    BC_OP_LESS,
    BC_OP_AT_MOST,
    BC_OP_EQUAL,
    BC_OP_IFELSE,
    BC_OP_EXP,
    BC_OP_EXPM1,
    BC_OP_LOG,
    BC_OP_LOG1P,
    BC_OP_SQRT,
    BC_OP_ABS,
    BC_OP_FLOOR,
    BC_OP_ROUND,
    BC_OP_SIN,
    BC_OP_COS,
    BC_OP_ATAN,
    BC_OP_TANH,
    BC_OP_INV_LOGIT,
    BC_OP_LOG1P_EXP,
    BC_OP_LOG_SUM_EXP,
    BC_OP_LOG_PHI,
    BC_OP_LGAMMA,
    BC_OP_DIGAMMA,
    BC_OP_TRIGAMMA,
    BC_OP_LOG_GAMMA_P, /* the tails of a gamma distribution with the shape x, at y */
    BC_OP_LOG_GAMMA_Q,
    /* Leaves, which have no entry in bc_functions. */
    BC_OP_CONSTANT,
    BC_OP_DATA,
    BC_OP_VARIABLE
} bc_op;

typedef enum {
    BC_NOT_A_DENSITY,
    BC_ON_REALS,
    BC_ON_POSITIVES,
    BC_ON_INTERVAL,
    BC_ON_COUNTS
} bc_density_domain;

typedef struct {
    const char *name;
    const char *arguments;  /* one letter each */
    const char *definition; /* NULL for an operation */
    /* Of an operation, where v is its value. NULL is 0. */
    const char *partials[BC_MAX_OPERANDS];
    /* Optional: a smooth stand-in for a definition with a corner, and nowhere above it. */
    const char *rounded;
    bc_density_domain support;
    bool internal; /* not for text that a user wrote */
    bool folds;    /* f(a, b, c) is f(f(a, b), c) */
} bc_function;

/* Starts with the operations, at the positions of their bc_op. */
extern const bc_function bc_functions[];
extern const size_t bc_function_count;

/* The function with this name that takes `count` arguments, or else any with the name, or NULL. */
const bc_function *bc_function_named(const char *name, size_t count);
bool bc_function_takes(const bc_function *function, size_t count);

/* out[i] = op(x[i], y[i], z[i]). `out` overlaps no operand. BC_OP_CONSTANT repeats x[0]. */
void bc_op_apply(bc_op op, size_t count, const double *x, const double *y, const double *z,
                 double *out);
