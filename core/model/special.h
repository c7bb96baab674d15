/* Special functions. The gamma family takes x > 0, and gives NaN for a negative x. Its error is a
 * few units of rounding, relative to the larger of the value and 20. All are thread-safe. */
#pragma once

#include "core/base/simd.h"

#include <stddef.h>

double bc_log_gamma(double x);
double bc_digamma(double x);
double bc_trigamma(double x);

/* Vectorised: out[i] = f(x[i]). `out` may be `x`. */
void bc_log_gamma_each(const double *x, size_t count, double *out);
void bc_digamma_each(const double *x, size_t count, double *out);
void bc_trigamma_each(const double *x, size_t count, double *out);
/* Divides exp(logs[i]) · factors[i] by Γ(x[i]), so that several can share the log of a factor. */
void bc_divide_by_gammas(const double *x, size_t count, double *logs, double *factors);
/* out[i] = log Γ(x + steps[i]) - log Γ(x) for steps ≥ 0, with no cancellation at a large x. */
void bc_log_rising_each(double x, const double *steps, size_t count, double *out);

/* log Σ exp(x[i]). */
double bc_log_sum_exp(const double *x, size_t count);

/* log(1 + eˣ), with no overflow. */
BC_INLINE double bc_log1p_exp(double x) {
    return (x > 0 ? x : 0) + log1p(exp(-fabs(x)));
}

/* 1 / (1 + e⁻ˣ), with no overflow. */
BC_INLINE double bc_inv_logit(double x) {
    double small = exp(-fabs(x));
    return (x > 0 ? 1 : small) / (1 + small);
}
