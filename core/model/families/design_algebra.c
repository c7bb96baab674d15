#include "core/model/families/design_algebra.h"

#include "core/model/special.h"

#include <cblas.h>
#include <string.h>

/* The Gram matrix is built this many of its rows at a time, so that little is computed twice. */
enum { GRAM_PANEL = 8 };

/* Samplers call the products with one vector on a few dozen rows, where BLAS's set-up and the
 * compiler's own reductions cost more than the arithmetic. So these are written in lanes. */
enum { LANES = 4 };
typedef double lanes __attribute__((vector_size(LANES * sizeof(double)), aligned(8), may_alias));
#define LANES_AT(values) (*(const lanes *)(values))

/* sums[c] += Σ_i x[c * stride + i] v[i], for a constant `columns` of at most 4. */
BC_INLINE void add_dots(const double *x, size_t stride, size_t columns, const double *v,
                        size_t count, double *sums) {
    lanes even[4] = {{0}}, odd[4] = {{0}};
    size_t i = 0;
    for (; i + LANES + LANES <= count; i += LANES + LANES) {
#pragma GCC unroll 4
        for (size_t c = 0; c < columns; c++) {
            even[c] += LANES_AT(x + c * stride + i) * LANES_AT(v + i);
            odd[c] += LANES_AT(x + c * stride + i + LANES) * LANES_AT(v + i + LANES);
        }
    }
#pragma GCC unroll 4
    for (size_t c = 0; c < columns; c++) {
        lanes all = even[c] + odd[c];
        size_t rest = i;
        if (rest + LANES <= count) {
            all += LANES_AT(x + c * stride + rest) * LANES_AT(v + rest);
            rest += LANES;
        }
        double sum = (all[0] + all[2]) + (all[1] + all[3]);
        for (; rest < count; rest++) {
            sum += x[c * stride + rest] * v[rest];
        }
        sums[c] += sum;
    }
}

BC_KERNEL double bc_dot(const double *a, const double *b, size_t count) {
    double sum = 0;
    add_dots(a, 0, 1, b, count, &sum);
    return sum;
}

BC_KERNEL void bc_multiply(const double *a, const double *b, size_t count, double *out) {
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        out[i] = a[i] * b[i];
    }
}

/* out = offset + X β for a constant number of lane groups, from row `first` on. */
BC_INLINE void times_block(const bc_rows *rows, size_t terms, const double *offset,
                           const double *beta, size_t first, size_t groups, double *out) {
    lanes sums[8];
#pragma GCC unroll 8
    for (size_t g = 0; g < groups; g++) {
        sums[g] = offset ? LANES_AT(offset + first + g * LANES) : (lanes){0};
    }
    const double *x = rows->values + first;
    for (size_t j = 0; j < terms; j++, x += rows->stride) {
#pragma GCC unroll 8
        for (size_t g = 0; g < groups; g++) {
            sums[g] += beta[j] * LANES_AT(x + g * LANES);
        }
    }
#pragma GCC unroll 8
    for (size_t g = 0; g < groups; g++) {
        *(lanes *)(out + first + g * LANES) = sums[g];
    }
}

/* The last block overlaps the one before it, in place of a slow tail. */
BC_KERNEL static void times_one(const bc_rows *rows, size_t terms, const double *offset,
                                const double *beta, double *out) {
    const size_t count = rows->count, wide = (size_t)8 * LANES;
    size_t first = 0;
    for (; count >= wide && first + LANES < count; first += wide) {
        times_block(rows, terms, offset, beta, bc_min(first, count - wide), 8, out);
    }
    for (; count >= LANES && first < count; first += LANES) {
        times_block(rows, terms, offset, beta, bc_min(first, count - LANES), 1, out);
    }
    for (; first < count; first++) {
        out[first] = offset ? offset[first] : 0;
        for (size_t j = 0; j < terms; j++) {
            out[first] += beta[j] * bc_rows_column(rows, j)[first];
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

BC_KERNEL void bc_design_add_transposed(const bc_rows *rows, size_t terms, const double *v,
                                        double *sums) {
    size_t j = 0;
    for (; j + 4 <= terms; j += 4) {
        add_dots(bc_rows_column(rows, j), rows->stride, 4, v, rows->count, sums + j);
    }
    for (; j < terms; j++) {
        add_dots(bc_rows_column(rows, j), rows->stride, 1, v, rows->count, sums + j);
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
