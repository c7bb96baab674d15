#include "core/model/elementary.h"
#include "core/model/expression/functions.h"
#include "core/model/incomplete_gamma.h"

#define EACH(value)                                                                                \
    _Pragma("omp simd") for (size_t i = 0; i < count; i++) {                                       \
        out[i] = (value);                                                                          \
    }                                                                                              \
    return

BC_INLINE double times(double x, double y) {
    double product = x * y;
    return ((x == 0) | (y == 0)) ? 0 : product;
}

/* A comparison with NaN is NaN, as in R, and so is a choice by it. */
BC_INLINE double truth(bool holds, double x, double y) {
    double value = holds ? 1 : 0;
    return isunordered(x, y) ? NAN : value;
}

BC_INLINE double choose(double condition, double x, double y) {
    double value = condition != 0 ? x : y;
    return isnan(condition) ? NAN : value;
}

BC_INLINE double log_sum_exp(double x, double y) {
    double gap = x == y ? 0 : fabs(x - y); /* also where both are -inf */
    return (x > y ? x : y) - bc_log_chance(gap);
}

/* log Φ(x). Where erfc would underflow, the asymptotic series of Mills's ratio takes over. */
static double log_phi(double x) {
    if (x < -37) {
        double r = 1 / (x * x);
        double series = r * (-1 + r * (3 + r * (-15 + r * (105 + r * (-945 + r * 10395)))));
        return -0.5 * (x * x + BC_LOG_2PI) - log(-x) + log1p(series);
    }
    return x > 0 ? log1p(-0.5 * erfc(x * M_SQRT1_2)) : log(0.5 * erfc(-x * M_SQRT1_2));
}

static void apply_rare(bc_op op, size_t count, const double *x, const double *y, double *out) {
    static double (*const plain[])(double) = {
        [BC_OP_SIN] = sin,   [BC_OP_COS] = cos,         [BC_OP_ATAN] = atan,
        [BC_OP_TANH] = tanh, [BC_OP_LOG_PHI] = log_phi,
    };
    for (size_t i = 0; i < count; i++) {
        out[i] = op == BC_OP_POWER ? pow(x[i], y[i]) : plain[op](x[i]);
    }
}

/* NOLINTBEGIN(bugprone-branch-clone): it does not look inside an omp simd loop. */
BC_KERNEL void bc_op_apply(bc_op op, size_t count, const double *x, const double *y,
                           const double *z, double *out) {
    switch (op) {
    case BC_OP_CONSTANT: {
        double constant = *x;
        EACH(constant);
    }
    case BC_OP_ADD:
        EACH(x[i] + y[i]);
    case BC_OP_SUBTRACT:
        EACH(x[i] - y[i]);
    case BC_OP_MULTIPLY:
        EACH(x[i] * y[i]);
    case BC_OP_DIVIDE:
        EACH(x[i] / y[i]);
    case BC_OP_NEGATE:
        EACH(-x[i]);
    case BC_OP_TIMES:
        EACH(times(x[i], y[i]));
    case BC_OP_LESS:
        EACH(truth(x[i] < y[i], x[i], y[i]));
    case BC_OP_AT_MOST:
        EACH(truth(x[i] <= y[i], x[i], y[i]));
    case BC_OP_EQUAL:
        EACH(truth(x[i] == y[i], x[i], y[i]));
    case BC_OP_IFELSE:
        EACH(choose(x[i], y[i], z[i]));
    case BC_OP_EXP:
        EACH(exp(x[i]));
    case BC_OP_EXPM1:
        EACH(expm1(x[i]));
    case BC_OP_LOG:
        EACH(log(x[i]));
    case BC_OP_LOG1P:
        EACH(bc_log1p(x[i]));
    case BC_OP_SQRT:
        EACH(sqrt(x[i]));
    case BC_OP_ABS:
        EACH(fabs(x[i]));
    case BC_OP_FLOOR:
        EACH(floor(x[i]));
    case BC_OP_ROUND:
        EACH(nearbyint(x[i]));
    case BC_OP_INV_LOGIT:
        EACH(bc_chance(x[i]));
    case BC_OP_LOG1P_EXP:
        EACH(-bc_log_chance(-x[i]));
    case BC_OP_LOG_SUM_EXP:
        EACH(log_sum_exp(x[i], y[i]));
    case BC_OP_LGAMMA:
        bc_log_gamma_each(x, count, out);
        return;
    case BC_OP_DIGAMMA:
        bc_digamma_each(x, count, out);
        return;
    case BC_OP_TRIGAMMA:
        bc_trigamma_each(x, count, out);
        return;
    case BC_OP_LOG_GAMMA_P:
    case BC_OP_LOG_GAMMA_Q:
        for (size_t i = 0; i < count; i++) {
            bc_log_gamma_tails(x + i, y + i, &(double){op == BC_OP_LOG_GAMMA_P ? 1 : -1}, 1,
                               out + i, NULL, NULL);
        }
        return;
    default:
        apply_rare(op, count, x, y, out);
    }
}
/* NOLINTEND(bugprone-branch-clone) */
