#include "api/export/spellings.h"

#include <string.h>

typedef struct {
    const char *name;
    size_t arity;
    const char *in[API_DIALECT_COUNT];
} spelling;

#define SAME_IN_PYTHON(name, python)                                                               \
    {                                                                                              \
        name, 1, {                                                                                 \
            NULL, "pt." python "($1)", "jnp." python "($1)"                                        \
        }                                                                                          \
    }
/* A comparison is the real number 0 or 1, so that arithmetic on it is never integer arithmetic. */
#define COMPARISON(symbol, pytensor)                                                               \
    {                                                                                              \
        symbol, 2, {                                                                               \
            "($1 " symbol " $2 ? 1.0 : 0.0)", "pt.where(pt." pytensor "($1, $2), 1.0, 0.0)",       \
                "jnp.where($1 " symbol " $2, 1.0, 0.0)"                                            \
        }                                                                                          \
    }

static const spelling spellings[] = {
    SAME_IN_PYTHON("exp", "exp"),
    SAME_IN_PYTHON("expm1", "expm1"),
    SAME_IN_PYTHON("log", "log"),
    SAME_IN_PYTHON("log1p", "log1p"),
    SAME_IN_PYTHON("sqrt", "sqrt"),
    SAME_IN_PYTHON("abs", "abs"),
    SAME_IN_PYTHON("floor", "floor"),
    SAME_IN_PYTHON("round", "round"),
    SAME_IN_PYTHON("sin", "sin"),
    SAME_IN_PYTHON("cos", "cos"),
    /* JAX 0.10.2 miscompiles arctan under jit(value_and_grad) on a CPU, to a wrong value. */
    {"atan", 1, {NULL, "pt.arctan($1)", "jnp.arctan2(2.0 * ($1), 2.0)"}},
    SAME_IN_PYTHON("tanh", "tanh"),
    COMPARISON("<", "lt"),
    COMPARISON("<=", "le"),
    COMPARISON(">", "gt"),
    COMPARISON(">=", "ge"),
    COMPARISON("==", "eq"),
    COMPARISON("!=", "neq"),
    {"ifelse",
     3,
     {"($1 != 0 ? $2 : $3)", "pt.where(pt.neq($1, 0), $2, $3)", "jnp.where($1 != 0, $2, $3)"}},
    {"inv_logit", 1, {NULL, "pt.sigmoid($1)", "jax.nn.sigmoid($1)"}},
    {"log1p_exp", 1, {NULL, "pt.softplus($1)", "jax.nn.softplus($1)"}},
    {"log_sum_exp", 2, {NULL, "pt.logaddexp($1, $2)", "jnp.logaddexp($1, $2)"}},
    {"lgamma", 1, {NULL, "pt.gammaln($1)", "jax.scipy.special.gammaln($1)"}},
    {"std_normal_lcdf",
     1,
     {"normal_lcdf($1 | 0, 1)", "pm.logcdf(pm.Normal.dist(), $1)",
      "jax.scipy.special.log_ndtr($1)"}},
    {"log_gamma_p",
     2,
     {"gamma_lcdf($2 | $1, 1)", "pt.log(pt.gammainc($1, $2))",
      "jnp.log(jax.scipy.special.gammainc($1, $2))"}},
    {"log_gamma_q",
     2,
     {"gamma_lccdf($2 | $1, 1)", "pt.log(pt.gammaincc($1, $2))",
      "jnp.log(jax.scipy.special.gammaincc($1, $2))"}},
    {"log", 2, {"(log($1) / log($2))", "(pt.log($1) / pt.log($2))", "(jnp.log($1) / jnp.log($2))"}},
};

static const char *const in_stan[] = {
    "exp",
    "expm1",
    "log",
    "log1p",
    "sqrt",
    "abs",
    "floor",
    "sin",
    "cos",
    "atan",
    "tanh",
    "inv_logit",
    "log1p_exp",
    "log_sum_exp",
    "lgamma",
    "pi",
    "negative_infinity",
    "pow",
    "square",
    "inv",
    "ceil",
    "fmin",
    "fmax",
    "log2",
    "log10",
    "log1m",
    "log1m_exp",
    "log_diff_exp",
    "log_mix",
    "logit",
    "log_inv_logit",
    "log1m_inv_logit",
    "tan",
    "Phi",
    "lbeta",
    "lchoose",
};

const char *api_spelling(api_dialect dialect, const bc_function *function) {
    for (size_t i = 0; i < BC_COUNT(spellings); i++) {
        if (strcmp(spellings[i].name, function->name) == 0 &&
            spellings[i].arity == strlen(function->arguments)) {
            return spellings[i].in[dialect];
        }
    }
    return NULL;
}

bool api_stan_has(const bc_function *function) {
    for (size_t i = 0; i < BC_COUNT(in_stan); i++) {
        if (strcmp(in_stan[i], function->name) == 0) {
            return true;
        }
    }
    return function->support != BC_NOT_A_DENSITY;
}

const char *api_definition(const bc_function *function) {
    if (function == &bc_functions[BC_OP_TIMES]) {
        return "ifelse(y == 0, 0, x) * ifelse(x == 0, 0, y)";
    }
    /* Stan rounds halves away from zero, and the language rounds them to even. */
    if (function == &bc_functions[BC_OP_ROUND]) {
        return "ifelse(x - floor(x) == 0.5, 2 * floor(x / 2 + 0.5), floor(x + 0.5))";
    }
    return function->definition;
}
