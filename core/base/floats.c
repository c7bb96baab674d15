#include "core/base/floats.h"

#include "core/base/arena.h"
#include "core/base/simd.h"

#include <cblas.h>

enum { LONGEST_COLUMN = 512, VECTORS_AT_ONCE = 6 };

BC_KERNEL void bc_to_floats(const double *values, size_t count, float *out) {
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        out[i] = (float)values[i];
    }
}

BC_KERNEL void bc_to_doubles(const float *values, size_t count, double *out) {
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        out[i] = values[i];
    }
}

BC_KERNEL static void multiply_to_floats(const double *a, const double *b, size_t count,
                                         float *out) {
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        out[i] = (float)(a[i] * b[i]);
    }
}

BC_KERNEL static void add_floats(const float *values, size_t count, double *sums) {
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        sums[i] += values[i];
    }
}

/* Half of `work` takes √v x, and the other half as many rows of the result as it has room for. */
void bc_add_rough_gram(bc_columns x, const double *v, size_t length, double *sums, size_t stride,
                       double *work) {
    double roots[LONGEST_COLUMN];
    if (x.count <= BC_WIDE_GRAM || length < BC_WIDE_GRAM || length > LONGEST_COLUMN ||
        !bc_square_roots(v, length, roots)) {
        bc_add_gram(x, v, length, sums, stride, work);
        return;
    }
    float *scaled = (float *)work, *products = scaled + x.count * length;
    for (size_t j = 0; j < x.count; j++) {
        multiply_to_floats(x.values + j * x.stride, roots, length, scaled + j * length);
    }
    for (size_t first = 0; first < x.count; first += length) {
        int n = (int)length, panel = (int)bc_min(length, x.count - first), width = (int)x.count;
        const float *own = scaled + first * length;
        cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, panel, (int)first, n, 1, own, n,
                    scaled, n, 0, products, width);
        cblas_ssyrk(CblasRowMajor, CblasLower, CblasNoTrans, panel, n, 1, own, n, 0,
                    products + first, width);
        for (size_t i = first; i < first + (size_t)panel; i++) {
            add_floats(products + (i - first) * x.count, i + 1, sums + i * stride);
        }
    }
}

/* Twelve sums stay in registers. Past the last vector it repeats that one. */
BC_KERNEL void bc_float_dots(const float *vectors, size_t count, size_t length,
                             const float *directions, float *out) {
    _Static_assert(BC_DIRECTIONS == 2 * BC_FLOAT_LANES, "two registers hold the directions");
    for (size_t first = 0; first < count; first += VECTORS_AT_ONCE) {
        size_t rows[VECTORS_AT_ONCE];
        bc_float_lanes low[VECTORS_AT_ONCE], high[VECTORS_AT_ONCE];
        BC_UNROLLED(k, VECTORS_AT_ONCE) {
            rows[k] = bc_min(first + k, count - 1);
            low[k] = high[k] = (bc_float_lanes){0};
        }
        const bc_float_lanes *along = (const bc_float_lanes *)directions;
        for (size_t s = 0; s < length; s++, along += 2) {
            BC_UNROLLED(k, VECTORS_AT_ONCE) {
                float value = vectors[rows[k] * length + s];
                low[k] += value * along[0];
                high[k] += value * along[1];
            }
        }
        BC_UNROLLED(k, VECTORS_AT_ONCE) {
            bc_float_lanes *own = (bc_float_lanes *)(out + rows[k] * BC_DIRECTIONS);
            own[0] = low[k];
            own[1] = high[k];
        }
    }
}
