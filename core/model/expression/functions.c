#include "core/model/expression/functions.h"

#include <string.h>

#define HALF_LOG_2PI "0.91893853320467274178"
#define LOG_PI "1.1447298858494001741"

/* Definitions multiply by (1 / s), so that a scale that is a parameter is inverted once. */
const bc_function bc_functions[] = {
    [BC_OP_ADD] = {"+", "xy", .partials = {"1", "1"}},
    [BC_OP_SUBTRACT] = {"-", "xy", .partials = {"1", "-1"}},
    [BC_OP_MULTIPLY] = {"*", "xy", .partials = {"y", "x"}},
    [BC_OP_DIVIDE] = {"/", "xy", .partials = {"1 / y", "-v / y"}},
    [BC_OP_NEGATE] = {"-", "x", .partials = {"-1"}},
    [BC_OP_TIMES] = {"times", "xy", .partials = {"y", "x"}, .internal = true},
    [BC_OP_POWER] = {"^", "xy", .partials = {"times(y, x^(y - 1))", "times(v, log(x))"}},
    [BC_OP_LESS] = {"<", "xy", .definition = NULL},
    [BC_OP_AT_MOST] = {"<=", "xy", .definition = NULL},
    [BC_OP_EQUAL] = {"==", "xy", .definition = NULL},
    [BC_OP_IFELSE] = {"ifelse", "cxy", .partials = {NULL, "c != 0", "c == 0"}},
    [BC_OP_EXP] = {"exp", "x", .partials = {"v"}},
    [BC_OP_EXPM1] = {"expm1", "x", .partials = {"exp(x)"}},
    [BC_OP_LOG] = {"log", "x", .partials = {"1 / x"}},
    [BC_OP_LOG1P] = {"log1p", "x", .partials = {"1 / (1 + x)"}},
    [BC_OP_SQRT] = {"sqrt", "x", .partials = {"0.5 / v"}},
    [BC_OP_ABS] = {"abs", "x", .partials = {"sign(x)"}},
    [BC_OP_FLOOR] = {"floor", "x", .definition = NULL},
    [BC_OP_ROUND] = {"round", "x", .definition = NULL},
    [BC_OP_SIN] = {"sin", "x", .partials = {"cos(x)"}},
    [BC_OP_COS] = {"cos", "x", .partials = {"-sin(x)"}},
    [BC_OP_ATAN] = {"atan", "x", .partials = {"1 / (1 + x^2)"}},
    [BC_OP_TANH] = {"tanh", "x", .partials = {"1 - v^2"}},
    [BC_OP_INV_LOGIT] = {"inv_logit", "x", .partials = {"v * inv_logit(-x)"}},
    [BC_OP_LOG1P_EXP] = {"log1p_exp", "x", .partials = {"inv_logit(x)"}},
    [BC_OP_LOG_SUM_EXP] = {"log_sum_exp", "xy",
                           .partials = {"inv_logit(x - y)", "inv_logit(y - x)"}, .folds = true},
    [BC_OP_LOG_PHI] = {"std_normal_lcdf", "x", .partials = {"exp(std_normal_lpdf(x) - v)"}},
    [BC_OP_LGAMMA] = {"lgamma", "x", .partials = {"digamma(x)"}},
    [BC_OP_DIGAMMA] = {"digamma", "x", .partials = {"trigamma(x)"}, .internal = true},
    [BC_OP_TRIGAMMA] = {"trigamma", "x", .internal = true},
    [BC_OP_LOG_GAMMA_P] = {"log_gamma_p", "xy", .internal = true},
    [BC_OP_LOG_GAMMA_Q] = {"log_gamma_q", "xy", .internal = true},

    {"+", "x", .definition = "x"},
    {">", "xy", .definition = "y < x"},
    {">=", "xy", .definition = "y <= x"},
    {"!=", "xy", .definition = "1 - (x == y)"},
    {"!", "x", .definition = "x == 0"},
    {"&", "xy", .definition = "times(x != 0, y != 0)"},
    {"|", "xy", .definition = "1 - times(x == 0, y == 0)"},
    {"%%", "xy", .definition = "x - y * floor(x / y)"},
    {"I", "x", .definition = "x"},
    {"as.numeric", "x", .definition = "x"},
    {"pi", "", .definition = "3.14159265358979323846"},
    {"negative_infinity", "", .definition = "log(0)"},
    {"pow", "xy", .definition = "x^y"},
    {"square", "x", .definition = "x * x"},
    {"inv", "x", .definition = "1 / x"},
    {"sign", "x", .definition = "(x > 0) - (x < 0)"},
    {"ceil", "x", .definition = "-floor(-x)"},
    {"ceiling", "x", .definition = "ceil(x)"},
    {"fmin", "xy", .definition = "ifelse(x < y, x, y)", .folds = true},
    {"fmax", "xy", .definition = "ifelse(x > y, x, y)", .folds = true},
    {"pmin", "xy", .definition = "fmin(x, y)", .folds = true},
    {"pmax", "xy", .definition = "fmax(x, y)", .folds = true},
    {"log", "xb", .definition = "log(x) / log(b)"},
    {"log2", "x", .definition = "log(x, 2)"},
    {"log10", "x", .definition = "log(x, 10)"},
    {"log1m", "x", .definition = "log1p(-x)"},
    {"log1m_exp", "x", .definition = "ifelse(x > -0.7, log(-expm1(x)), log1p(-exp(x)))"},
    {"log_diff_exp", "xy", .definition = "x + log1m_exp(y - x)"},
    {"log_mix", "pxy", .definition = "log_sum_exp(log(p) + x, log1m(p) + y)"},
    {"logit", "p", .definition = "log(p) - log1m(p)"},
    {"log_inv_logit", "x", .definition = "-log1p_exp(-x)"},
    {"log1m_inv_logit", "x", .definition = "-log1p_exp(x)"},
    {"tan", "x", .definition = "sin(x) / cos(x)"},
    {"Phi", "x", .definition = "exp(std_normal_lcdf(x))"},
    {"lbeta", "ab", .definition = "lgamma(a) + lgamma(b) - lgamma(a + b)"},
    {"lchoose", "nk", .definition = "lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1)"},

    /* Added to a log density, `require` makes it -inf where the condition fails. */
    {"require", "c", "ifelse(c, 0, log(0))", .internal = true},
    {"within", "cx", "ifelse(c, x, log(0))", .internal = true},
    {"is_count", "y", "y >= 0 & y == floor(y)", .internal = true},
    {"ways", "ny", "within(is_count(y) & is_count(n - y), lchoose(n, y))", .internal = true},

    {"std_normal_lpdf", "y", "-0.5 * y^2 - " HALF_LOG_2PI, .support = BC_ON_REALS},
    {"normal_lpdf", "yms", "-0.5 * ((y - m) * (1 / s))^2 - (log(s) + " HALF_LOG_2PI ")",
     .support = BC_ON_REALS},
    {"student_t_lpdf", "ynms",
     "lgamma((n + 1) / 2) - lgamma(n / 2) - 0.5 * (log(n) + " LOG_PI ") - log(s)"
     " - (n + 1) / 2 * log1p(((y - m) * (1 / (s * sqrt(n))))^2)",
     .support = BC_ON_REALS},
    {"cauchy_lpdf", "yms", "-log1p(((y - m) * (1 / s))^2) - (log(s) + " LOG_PI ")",
     .support = BC_ON_REALS},
    {"logistic_lpdf", "yms", "(m - y) * (1 / s) - 2 * log1p_exp((m - y) * (1 / s)) - log(s)",
     .support = BC_ON_REALS},
    /* The hyperbola has the same tails, and at its top the curvature 1 / variance. */
    {"double_exponential_lpdf", "yms", "-abs(y - m) * (1 / s) - log(2 * s)",
     .rounded = "-sqrt(((y - m) * (1 / s))^2 + 4) - log(2 * s)", .support = BC_ON_REALS},
    {"lognormal_lpdf", "yms", "within(y > 0, normal_lpdf(log(y), m, s) - log(y))",
     .support = BC_ON_POSITIVES},
    {"exponential_lpdf", "yb", "log(b) - b * y + require(y >= 0)", .support = BC_ON_POSITIVES},
    {"gamma_lpdf", "yab",
     "within(y >= 0, a * log(b) - lgamma(a) + require(a > 0) + times(a - 1, log(y)) - b * y)",
     .support = BC_ON_POSITIVES},
    {"inv_gamma_lpdf", "yab", "within(y > 0, gamma_lpdf(1 / y, a, b) - 2 * log(y))",
     .support = BC_ON_POSITIVES},
    {"weibull_lpdf", "yas",
     "within(y >= 0, log(a) - log(s) + times(a - 1, log(y) - log(s)) + weibull_lccdf(y, a, s))",
     .support = BC_ON_POSITIVES},
    {"beta_lpdf", "yab",
     "within(y >= 0 & y <= 1, times(a - 1, log(y)) + times(b - 1, log1m(y))"
     " + (require(a > 0 & b > 0) - lbeta(a, b)))",
     .support = BC_ON_INTERVAL},
    {"uniform_lpdf", "yab", "within(y >= a & y <= b, -log(b - a))", .support = BC_ON_INTERVAL},

    {"bernoulli_lpmf", "yp",
     "log(ifelse(y, p, 1 - p)) + require(y == 0 | y == 1) + require(p >= 0 & p <= 1)",
     .support = BC_ON_COUNTS},
    {"bernoulli_logit_lpmf", "ya", "require(y == 0 | y == 1) - log1p_exp((1 - 2 * y) * a)",
     .support = BC_ON_COUNTS},
    {"binomial_lpmf", "ynp",
     "ways(n, y) + times(y, log(p)) + times(n - y, log1m(p)) + require(p >= 0 & p <= 1)",
     .support = BC_ON_COUNTS},
    {"binomial_logit_lpmf", "yna", "ways(n, y) + y * a - n * log1p_exp(a)",
     .support = BC_ON_COUNTS},
    {"poisson_lpmf", "ym",
     "within(is_count(y), -lgamma(y + 1)) + times(y, log(m)) - m + require(m >= 0)",
     .support = BC_ON_COUNTS},
    {"poisson_log_lpmf", "ya", "within(is_count(y), -lgamma(y + 1)) + y * a - exp(a)",
     .support = BC_ON_COUNTS},
    {"neg_binomial_2_lpmf", "ymr", "neg_binomial_2_log_lpmf(y, log(m), r)",
     .support = BC_ON_COUNTS},
    {"neg_binomial_2_log_lpmf", "yar",
     "within(is_count(y), -lgamma(y + 1)) + lgamma(y + r) - lgamma(r)"
     " + y * (a - log(r)) - (y + r) * log1p_exp(a - log(r))",
     .support = BC_ON_COUNTS},

    /* For censored outcomes. */
    {"normal_lcdf", "yms", .definition = "std_normal_lcdf((y - m) * (1 / s)) + require(s > 0)"},
    {"normal_lccdf", "yms", .definition = "normal_lcdf(m, y, s)"},
    {"lognormal_lcdf", "yms", .definition = "normal_lcdf(log(y), m, s)"},
    {"lognormal_lccdf", "yms", .definition = "normal_lccdf(log(y), m, s)"},
    {"exponential_lcdf", "yb", .definition = "log1m_exp(-b * y)"},
    {"exponential_lccdf", "yb", .definition = "-b * y + require(y >= 0) + require(b > 0)"},
    {"weibull_lcdf", "yas", .definition = "log1m_exp(weibull_lccdf(y, a, s))"},
    {"weibull_lccdf", "yas", .definition = "require(a > 0) - exp(a * (log(y) - log(s)))"},
};

const size_t bc_function_count = sizeof bc_functions / sizeof bc_functions[0];

bool bc_function_takes(const bc_function *function, size_t count) {
    size_t arity = strlen(function->arguments);
    return count == arity || (function->folds && count > arity);
}

const bc_function *bc_function_named(const char *name, size_t count) {
    const bc_function *found = NULL;
    for (const bc_function *f = bc_functions; f < bc_functions + bc_function_count; f++) {
        if (strcmp(f->name, name) == 0) {
            if (bc_function_takes(f, count)) {
                return f;
            }
            found = found ? found : f;
        }
    }
    return found;
}
