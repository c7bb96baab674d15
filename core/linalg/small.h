/* Row-major n × n matrices so small that a call to LAPACK would cost more than the arithmetic. */
#pragma once

#include <math.h>
#include <stddef.h>

static inline void bc_small_identity(size_t n, double *a) {
    for (size_t i = 0; i < n; i++) {
        for (size_t j = 0; j < n; j++) {
            a[i * n + j] = i == j;
        }
    }
}

static inline void bc_small_product(size_t n, const double *a, const double *b, double *out) {
    for (size_t i = 0; i < n; i++) {
        for (size_t j = 0; j < n; j++) {
            double sum = 0;
            for (size_t k = 0; k < n; k++) {
                sum += a[i * n + k] * b[k * n + j];
            }
            out[i * n + j] = sum;
        }
    }
}

/* Replaces the lower triangle with Cholesky's factor, which has a NaN if there is none. */
static inline void bc_small_factor(size_t n, double *a) {
    for (size_t i = 0; i < n; i++) {
        for (size_t j = 0; j <= i; j++) {
            double rest = a[i * n + j];
            for (size_t k = 0; k < j; k++) {
                rest -= a[i * n + k] * a[j * n + k];
            }
            a[i * n + j] = i == j ? sqrt(rest) : rest / a[j * n + j];
        }
    }
}

/* x ← L⁻¹ x */
static inline void bc_small_solve_lower(size_t n, const double *lower, double *x) {
    for (size_t i = 0; i < n; i++) {
        for (size_t k = 0; k < i; k++) {
            x[i] -= lower[i * n + k] * x[k];
        }
        x[i] /= lower[i * n + i];
    }
}

/* x ← L⁻ᵀ x */
static inline void bc_small_solve_upper(size_t n, const double *lower, double *x) {
    for (size_t i = n; i-- > 0;) {
        for (size_t k = i + 1; k < n; k++) {
            x[i] -= lower[k * n + i] * x[k];
        }
        x[i] /= lower[i * n + i];
    }
}
