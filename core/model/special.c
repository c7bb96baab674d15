/* Each function moves a small x up by SHIFT with its recurrence, and then sums the asymptotic
 * series in the Bernoulli numbers. There are no branches, so the loops vectorise. */
#include "core/model/special.h"

#include "core/model/elementary.h"

enum { SHIFT = 10 };

BC_INLINE double shifted(double x) {
    return x < SHIFT ? x + SHIFT : x;
}

/* c[0] + c[1] t + … + c[6] t⁶ */
BC_INLINE double series(const double c[7], double t) {
    return c[0] + t * (c[1] + t * (c[2] + t * (c[3] + t * (c[4] + t * (c[5] + t * c[6])))));
}

/* log Γ(z) - (z - 1/2) log z + z - log(2π) / 2, from 1 / z. */
BC_INLINE double stirling_tail(double inverse) {
    static const double terms[] = {1.0 / 12,   -1.0 / 360,      1.0 / 1260, -1.0 / 1680,
                                   1.0 / 1188, -691.0 / 360360, 1.0 / 156};
    return inverse * series(terms, inverse * inverse);
}

/* Γ(x) = Γ(shifted(x)) / this. Its factors pair up as (x + k) (x + 9 - k) = u + k (9 - k). */
BC_INLINE double skipped_product(double x) {
    _Static_assert(SHIFT == 10, "the pairs are of ten factors");
    double u = x * (x + 9), product = (u * (u + 8)) * ((u + 14) * (u + 18)) * (u + 20);
    return x < SHIFT ? product : 1;
}

BC_INLINE double stirling(double z) {
    return (z - 0.5) * (bc_log_of_normal(z) - 1) + (BC_LOG_2PI - 1) / 2 + stirling_tail(1 / z);
}

BC_INLINE double log_gamma(double x) {
    double value = stirling(shifted(x)) - log(skipped_product(x));
    return x < 0 ? NAN : (x == INFINITY ? x : value);
}

/* Σ 1 / (x + k)^power over the shift, as one fraction. */
BC_INLINE double skipped_sum(double x, int power) {
    double numerator = 0, denominator = 1;
#pragma GCC unroll 10
    for (int k = 0; k < SHIFT; k++) {
        double factor = power == 2 ? (x + k) * (x + k) : x + k;
        numerator = numerator * factor + denominator;
        denominator *= factor;
    }
    return x < SHIFT ? numerator / denominator : 0;
}

BC_INLINE double digamma(double x) {
    static const double terms[] = {1.0 / 12,  -1.0 / 120,     1.0 / 252, -1.0 / 240,
                                   1.0 / 132, -691.0 / 32760, 1.0 / 12};
    double z = shifted(x), inverse = 1 / z, square = inverse * inverse;
    double value = log(z) - inverse / 2 - square * series(terms, square) - skipped_sum(x, 1);
    return x < 0 ? NAN : value;
}

BC_INLINE double trigamma(double x) {
    static const double terms[] = {1.0 / 6,  -1.0 / 30,     1.0 / 42, -1.0 / 30,
                                   5.0 / 66, -691.0 / 2730, 7.0 / 6};
    double inverse = 1 / shifted(x), square = inverse * inverse;
    double value = inverse + square * (0.5 + inverse * series(terms, square)) + skipped_sum(x, 2);
    return x < 0 ? NAN : value;
}

double bc_log_gamma(double x) {
    int sign;
    return x < 0 ? NAN : lgamma_r(x, &sign);
}

double bc_digamma(double x) {
    return digamma(x);
}

double bc_trigamma(double x) {
    return trigamma(x);
}

BC_KERNEL void bc_log_gamma_each(const double *x, size_t count, double *out) {
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        out[i] = log_gamma(x[i]);
    }
}

BC_KERNEL void bc_divide_by_gammas(const double *x, size_t count, double *logs, double *factors) {
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        logs[i] -= stirling(shifted(x[i]));
        factors[i] *= skipped_product(x[i]);
    }
}

BC_KERNEL void bc_digamma_each(const double *x, size_t count, double *out) {
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        out[i] = digamma(x[i]);
    }
}

BC_KERNEL void bc_trigamma_each(const double *x, size_t count, double *out) {
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        out[i] = trigamma(x[i]);
    }
}

BC_KERNEL void bc_log_rising_each(double x, const double *steps, size_t count, double *out) {
    if (x < SHIFT) {
        double base = log_gamma(x);
#pragma omp simd
        for (size_t i = 0; i < count; i++) {
            out[i] = log_gamma(x + steps[i]) - base;
        }
        return;
    }
    double log_x = log(x), tail = stirling_tail(1 / x);
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        double n = steps[i];
        out[i] =
            (x + n - 0.5) * log1p(n / x) + n * (log_x - 1) + (stirling_tail(1 / (x + n)) - tail);
    }
}

double bc_log_sum_exp(const double *x, size_t count) {
    double largest = -INFINITY, sum = 0;
    for (size_t i = 0; i < count; i++) {
        largest = x[i] > largest ? x[i] : largest;
    }
    double shift = isinf(largest) ? 0 : largest;
    for (size_t i = 0; i < count; i++) {
        sum += exp(x[i] - shift);
    }
    return shift + log(sum);
}
