#include "core/model/families/design_algebra.h"

#include "core/base/products.h"
#include "core/base/simd.h"

/* The Gram matrix is built this many of its rows at a time, so that little is computed twice. */
enum { GRAM_PANEL = 8 };

/* sums[c] += Σ_i x[c * stride + i] v[i], for a constant `columns` of at most 4. Samplers come with
 * a few dozen rows, where BLAS's set-up and the compiler's own reductions cost more than the
 * arithmetic. */
BC_INLINE void add_dots(const double *x, size_t stride, size_t columns, const double *v,
                        size_t count, double *sums) {
    bc_lanes even[4] = {{0}}, odd[4] = {{0}};
    size_t i = 0;
    for (; i + BC_LANES + BC_LANES <= count; i += BC_LANES + BC_LANES) {
#pragma GCC unroll 4
        for (size_t c = 0; c < columns; c++) {
            even[c] += BC_LANES_AT(x + c * stride + i) * BC_LANES_AT(v + i);
            odd[c] += BC_LANES_AT(x + c * stride + i + BC_LANES) * BC_LANES_AT(v + i + BC_LANES);
        }
    }
#pragma GCC unroll 4
    for (size_t c = 0; c < columns; c++) {
        bc_lanes all = even[c] + odd[c];
        size_t rest = i;
        if (rest + BC_LANES <= count) {
            all += BC_LANES_AT(x + c * stride + rest) * BC_LANES_AT(v + rest);
            rest += BC_LANES;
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

void bc_design_times(const bc_rows *rows, size_t terms, const double *offset, const double *betas,
                     size_t stride, size_t count, double *out) {
    bc_combine((bc_columns){rows->values, terms, rows->stride}, rows->count,
               (bc_columns){betas, count, stride}, offset, out);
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
        bc_add_dots((bc_columns){work, panel, n},
                    (bc_columns){rows->values, first + panel, rows->stride}, n,
                    sums + first * stride, stride);
    }
}
