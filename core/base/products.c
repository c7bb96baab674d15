#include "core/base/products.h"

#include "core/base/arena.h"
#include "core/base/simd.h"

#include <cblas.h>
#include <string.h>

enum {
    PIECE = 512,     /* values of four columns that stay in the first cache */
    MOST_TERMS = 48, /* beyond which copying pays */
    GRAM_PANEL = 4   /* rows of a Gram matrix at a time, so that little is computed twice */
};

/* GCC would load the values again for each product. */
#define LOADED_ONCE(values) (*(const volatile bc_lanes *)(values))

static bool blas_copies(void) {
#if defined(__x86_64__)
    return !__builtin_cpu_supports("avx512f");
#else
    return false;
#endif
}

/* Past the last column it repeats that one, so that every block has the same shape. */
BC_INLINE const double *column_at(bc_columns columns, size_t c) {
    return columns.values + bc_min(c, columns.count - 1) * columns.stride;
}

/* Four columns of `a` from i by two of `b` from j: eight sums, which keep two FMA units busy. */
BC_INLINE void add_dot_block(bc_columns a, size_t i, bc_columns b, size_t j, size_t first,
                             size_t end, double *sums, size_t stride) {
    const double *left[4], *right[2] = {column_at(b, j), column_at(b, j + 1)};
    bc_lanes partial[8];
    BC_UNROLLED(k, 8) {
        left[k / 2] = column_at(a, i + k / 2);
        partial[k] = (bc_lanes){0};
    }
    size_t at = first;
    for (; at + BC_LANES <= end; at += BC_LANES) {
        bc_lanes one = LOADED_ONCE(right[0] + at), two = LOADED_ONCE(right[1] + at);
        BC_UNROLLED(k, 4) {
            bc_lanes own = LOADED_ONCE(left[k] + at);
            partial[2 * k] += own * one;
            partial[2 * k + 1] += own * two;
        }
    }
    double total[8];
    BC_UNROLLED(k, 8) {
        total[k] = (partial[k][0] + partial[k][2]) + (partial[k][1] + partial[k][3]);
    }
    for (; at < end; at++) {
        BC_UNROLLED(k, 8) {
            total[k] += left[k / 2][at] * right[k % 2][at];
        }
    }
    BC_UNROLLED(k, 8) {
        if (i + k / 2 < a.count && j + k % 2 < b.count) {
            sums[(i + k / 2) * stride + j + k % 2] += total[k];
        }
    }
}

BC_KERNEL void bc_add_dots_in_lanes(bc_columns a, bc_columns b, size_t length, double *sums,
                                    size_t stride) {
    for (size_t first = 0; first < length; first += PIECE) {
        for (size_t i = 0; i < a.count; i += 4) {
            for (size_t j = 0; j < b.count; j += 2) {
                add_dot_block(a, i, b, j, first, bc_min(first + PIECE, length), sums, stride);
            }
        }
    }
}

void bc_add_dots(bc_columns a, bc_columns b, size_t length, double *sums, size_t stride) {
    if (blas_copies()) {
        bc_add_dots_in_lanes(a, b, length, sums, stride);
    } else if (length > 0) {
        cblas_dgemm(CblasColMajor, CblasTrans, CblasNoTrans, (int)b.count, (int)a.count,
                    (int)length, 1, b.values, (int)b.stride, a.values, (int)a.stride, 1, sums,
                    (int)stride);
    }
}

/* β number s starts from the values at offset + s * step, if there is an offset. */
typedef struct {
    const double *offset;
    size_t step;
} start;

/* `groups` lanes of rows from `first`, for `count` βs. Both are constants, with a product of at
 * most 8. */
BC_INLINE void combine_block(bc_columns x, size_t length, const double *betas, size_t stride,
                             start from, size_t first, size_t groups, size_t count, double *out) {
    bc_lanes sums[8];
    BC_UNROLLED(k, groups * count) {
        size_t at = k / groups * from.step + first + k % groups * BC_LANES;
        sums[k] = from.offset ? BC_LANES_AT(from.offset + at) : (bc_lanes){0};
    }
    const double *column = x.values + first;
    for (size_t j = 0; j < x.count; j++, column += x.stride) {
        BC_UNROLLED(g, groups) {
            bc_lanes own = LOADED_ONCE(column + g * BC_LANES);
            BC_UNROLLED(s, count) {
                sums[s * groups + g] += betas[s * stride + j] * own;
            }
        }
    }
    BC_UNROLLED(k, groups * count) {
        *(bc_lanes *)(out + k / groups * length + first + k % groups * BC_LANES) = sums[k];
    }
}

/* The last block overlaps the one before it, in place of a slow tail, unless `out` is its own
 * start.
 */
BC_INLINE void combine_some(bc_columns x, size_t length, const double *betas, size_t stride,
                            start from, size_t count, double *out) {
    const size_t groups = 8 / count, wide = groups * BC_LANES;
    bool overlaps = from.offset != out;
    size_t first = 0;
    for (; length >= wide && first + (overlaps ? BC_LANES + 1 : wide) <= length; first += wide) {
        combine_block(x, length, betas, stride, from, bc_min(first, length - wide), groups, count,
                      out);
    }
    for (; length >= BC_LANES && first + (overlaps ? 1 : BC_LANES) <= length; first += BC_LANES) {
        combine_block(x, length, betas, stride, from, bc_min(first, length - BC_LANES), 1, count,
                      out);
    }
    for (; first < length; first++) {
        for (size_t s = 0; s < count; s++) {
            double sum = from.offset ? from.offset[s * from.step + first] : 0;
            for (size_t j = 0; j < x.count; j++) {
                sum += betas[s * stride + j] * x.values[j * x.stride + first];
            }
            out[s * length + first] = sum;
        }
    }
}

BC_KERNEL void bc_combine_in_lanes(bc_columns x, size_t length, bc_columns betas,
                                   const double *offset, double *out) {
    size_t step = offset == out ? length : 0;
    for (size_t s = 0; s < betas.count;) {
        start from = {offset ? offset + s * step : NULL, step};
        if (s + 4 <= betas.count) {
            combine_some(x, length, column_at(betas, s), betas.stride, from, 4, out + s * length);
            s += 4;
        } else {
            combine_some(x, length, column_at(betas, s), betas.stride, from, 1, out + s * length);
            s++;
        }
    }
}

/* Samplers come with one β and a few dozen rows, where any call to BLAS costs too much. */
void bc_combine(bc_columns x, size_t length, bc_columns betas, const double *offset, double *out) {
    if (length == 0 || betas.count == 1 || (blas_copies() && x.count <= MOST_TERMS)) {
        bc_combine_in_lanes(x, length, betas, offset, out);
        return;
    }
    for (size_t s = 0; offset && offset != out && s < betas.count; s++) {
        memcpy(out + s * length, offset, length * sizeof *out);
    }
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, (int)length, (int)betas.count,
                (int)x.count, 1, x.values, (int)x.stride, betas.values, (int)betas.stride,
                offset ? 1 : 0, out, (int)length);
}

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

BC_KERNEL double bc_sum(const double *values, size_t count) {
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t i = 0; i < count; i++) {
        sum += values[i];
    }
    return sum;
}

BC_KERNEL void bc_add_column_dots(bc_columns x, const double *v, size_t length, double *sums) {
    size_t j = 0;
    for (; j + 4 <= x.count; j += 4) {
        add_dots(column_at(x, j), x.stride, 4, v, length, sums + j);
    }
    for (; j < x.count; j++) {
        add_dots(column_at(x, j), x.stride, 1, v, length, sums + j);
    }
}

bool bc_square_roots(const double *v, size_t length, double *roots) {
    for (size_t i = 0; i < length; i++) {
        if (!(v[i] >= 0)) {
            return false;
        }
        roots[i] = sqrt(v[i]);
    }
    return true;
}

/* As the Gram matrix of √v x, which BLAS does at its full speed. */
static bool add_wide_gram(bc_columns x, const double *v, size_t length, double *sums, size_t stride,
                          double *work) {
    double *roots = work + (x.count - 1) * length;
    if (!bc_square_roots(v, length, roots)) {
        return false;
    }
    for (size_t j = 0; j < x.count; j++) {
        bc_multiply(column_at(x, j), roots, length, work + j * length);
    }
    cblas_dsyrk(CblasColMajor, CblasUpper, CblasTrans, (int)x.count, (int)length, 1, work,
                (int)length, 1, sums, (int)stride);
    return true;
}

void bc_add_gram(bc_columns x, const double *v, size_t length, double *sums, size_t stride,
                 double *work) {
    if (length == 0 ||
        (x.count > BC_WIDE_GRAM && add_wide_gram(x, v, length, sums, stride, work))) {
        return;
    }
    /* The short panel comes first, where it is narrowest. BLAS wants them twice as tall. */
    size_t most = blas_copies() ? GRAM_PANEL : 2 * GRAM_PANEL;
    for (size_t first = 0, panel = 0; first < x.count; first += panel) {
        panel = (x.count - first - 1) % most + 1;
        for (size_t j = 0; j < panel; j++) {
            bc_multiply(column_at(x, first + j), v, length, work + j * length);
        }
        bc_add_dots((bc_columns){work, panel, length},
                    (bc_columns){x.values, first + panel, x.stride}, length, sums + first * stride,
                    stride);
    }
}
