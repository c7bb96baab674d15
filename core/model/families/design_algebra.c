#include "core/model/families/design_algebra.h"

#include "core/base/simd.h"

#include <cblas.h>
#include <string.h>

/* The Gram matrix is built this many of its rows at a time, so that little is computed twice. */
enum { GRAM_PANEL = 12 };

BC_KERNEL double bc_dot(const double *a, const double *b, size_t count) {
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t i = 0; i < count; i++) {
        sum += a[i] * b[i];
    }
    return sum;
}

BC_KERNEL void bc_multiply(const double *a, const double *b, size_t count, double *out) {
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        out[i] = a[i] * b[i];
    }
}

/* out = start + X β, four columns at a time. For one β, BLAS costs more to call than to run. */
BC_KERNEL static void times_one(const bc_rows *rows, size_t terms, const double *start,
                                const double *beta, double *out) {
    size_t count = rows->count, stride = rows->stride, j = 0;
    if (start) {
        memcpy(out, start, count * sizeof *out);
    } else {
        memset(out, 0, count * sizeof *out);
    }
    for (; j + 4 <= terms; j += 4) {
        const double *x = bc_rows_column(rows, j);
        double a = beta[j], b = beta[j + 1], c = beta[j + 2], d = beta[j + 3];
#pragma omp simd
        for (size_t i = 0; i < count; i++) {
            out[i] = out[i] + a * x[i] + b * x[stride + i] + c * x[2 * stride + i] +
                     d * x[3 * stride + i];
        }
    }
    for (; j < terms; j++) {
        const double *x = bc_rows_column(rows, j);
        double a = beta[j];
#pragma omp simd
        for (size_t i = 0; i < count; i++) {
            out[i] += a * x[i];
        }
    }
}

void bc_design_times(const bc_rows *rows, size_t terms, const double *offset, const double *betas,
                     size_t stride, size_t count, double *out) {
    size_t n = rows->count;
    if (n == 0) {
        return;
    }
    if (count == 1) {
        times_one(rows, terms, offset, betas, out);
        return;
    }
    for (size_t s = 0; offset && s < count; s++) {
        memcpy(out + s * n, offset, n * sizeof *out);
    }
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, n, count, terms, 1, rows->values,
                rows->stride, betas, stride, offset ? 1 : 0, out, n);
}

void bc_design_add_transposed(const bc_rows *rows, size_t terms, const double *v, double *sums) {
    if (rows->count > 0) {
        cblas_dgemv(CblasColMajor, CblasTrans, rows->count, terms, 1, rows->values, rows->stride, v,
                    1, 1, sums, 1);
    }
}

size_t bc_design_gram_work(size_t terms) {
    return bc_min(terms, GRAM_PANEL) * BC_CHUNK_ROWS;
}

void bc_design_add_gram(const bc_rows *rows, size_t terms, const double *v, double *sums,
                        size_t stride, double *work) {
    size_t n = rows->count;
    for (size_t first = 0; n > 0 && first < terms; first += GRAM_PANEL) {
        size_t panel = bc_min(GRAM_PANEL, terms - first);
        for (size_t j = 0; j < panel; j++) {
            bc_multiply(bc_rows_column(rows, first + j), v, n, work + j * n);
        }
        cblas_dgemm(CblasColMajor, CblasTrans, CblasNoTrans, first + panel, panel, n, 1,
                    rows->values, rows->stride, work, n, 1, sums + first * stride, stride);
    }
}
