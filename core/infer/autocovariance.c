#include "core/infer/autocovariance.h"

#include "core/base/simd.h"

#include <string.h>

bc_autocovariance bc_autocovariance_new(bc_arena *arena, size_t length) {
    size_t size = 2;
    while (size < 2 * length) {
        size *= 2;
    }
    bc_autocovariance plan = {.length = length,
                              .size = size,
                              .cosines = BC_NEW(arena, double, size),
                              .sines = BC_NEW(arena, double, size),
                              .real = BC_NEW(arena, double, size),
                              .imaginary = BC_NEW(arena, double, size),
                              .power = BC_NEW(arena, double, size)};
    /* Entry half + k is the angle πk / half, so each stage reads its own in order. */
    for (size_t half = size / 2; half > 0 && !arena->failed; half /= 2) {
        for (size_t k = 0; k < half; k++) {
            size_t at = half + k;
            plan.cosines[at] = 2 * at < size ? plan.cosines[2 * at] : cos(M_PI * k / half);
            plan.sines[at] = 2 * at < size ? plan.sines[2 * at] : sin(M_PI * k / half);
        }
    }
    return plan;
}

/* Radix-2 Fourier transforms. The first leaves its output in bit-reversed order and the second
 * starts from that order, so nothing is ever permuted. */
BC_KERNEL static void transform(const bc_autocovariance *plan) {
    for (size_t half = plan->size / 2; half > 0; half /= 2) {
        const double *c = plan->cosines + half, *s = plan->sines + half;
        for (size_t first = 0; first < plan->size; first += 2 * half) {
            double *x = plan->real + first, *y = plan->imaginary + first;
#pragma omp simd
            for (size_t k = 0; k < half; k++) {
                double dx = x[k] - x[half + k], dy = y[k] - y[half + k];
                x[k] += x[half + k];
                y[k] += y[half + k];
                x[half + k] = dx * c[k] + dy * s[k];
                y[half + k] = dy * c[k] - dx * s[k];
            }
        }
    }
}

BC_KERNEL static void transform_back(const bc_autocovariance *plan, double *real,
                                     double *imaginary) {
    for (size_t half = 1; half < plan->size; half *= 2) {
        for (size_t first = 0; first < plan->size; first += 2 * half) {
#pragma omp simd
            for (size_t k = 0; k < half; k++) {
                size_t low = first + k, high = low + half;
                double c = plan->cosines[half + k], s = plan->sines[half + k];
                double x = real[high] * c - imaginary[high] * s;
                double y = imaginary[high] * c + real[high] * s;
                real[high] = real[low] - x;
                imaginary[high] = imaginary[low] - y;
                real[low] += x;
                imaginary[low] += y;
            }
        }
    }
}

/* The real part of the autocovariance of a + ib is the sum of a's and b's, so one transform serves
 * two series. */
const double *bc_autocovariance_mean(const bc_autocovariance *plan, const double *values,
                                     const double *means, size_t series) {
    size_t n = plan->length, bytes = plan->size * sizeof(double);
    double scale = 1 / ((double)plan->size * n * series);
    memset(plan->power, 0, bytes);
    for (size_t a = 0; a < series; a += 2) {
        memset(plan->real, 0, bytes);
        memset(plan->imaginary, 0, bytes);
        for (size_t t = 0; t < n; t++) {
            plan->real[t] = values[a * n + t] - means[a];
            plan->imaginary[t] = values[(a + 1) * n + t] - means[a + 1];
        }
        transform(plan);
        for (size_t k = 0; k < plan->size; k++) {
            double x = plan->real[k], y = plan->imaginary[k];
            plan->power[k] += scale * (x * x + y * y);
        }
    }
    memset(plan->imaginary, 0, bytes);
    transform_back(plan, plan->power, plan->imaginary);
    return plan->power;
}
