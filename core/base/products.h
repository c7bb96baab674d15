/* Matrix products with one short side. OpenBLAS first copies both operands, which for these shapes
 * costs as much as the product. Only its AVX-512 kernels skip that, so the other processors get
 * loops of our own. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Column c starts at values + c * stride. */
typedef struct {
    const double *values;
    size_t count, stride;
} bc_columns;

/* sums[i * stride + j] += aᵢ · bⱼ, for columns of `length` values. `b` should fit in the cache. */
void bc_add_dots(bc_columns a, bc_columns b, size_t length, double *sums, size_t stride);
/* out + s * length = offset + x βₛ, where each β has x.count values. `offset` may be NULL, or
 * `out` itself to add each x βₛ to what is there. */
void bc_combine(bc_columns x, size_t length, bc_columns betas, const double *offset, double *out);
/* sums += xᵀ v */
void bc_add_column_dots(bc_columns x, const double *v, size_t length, double *sums);
/* Adds xᵀ diag(v) x to sums[i * stride + j] for j ≤ i, and to some of the entries above them.
 * `work` has room for a copy of x. */
void bc_add_gram(bc_columns x, const double *v, size_t length, double *sums, size_t stride,
                 double *work);
/* Past this many columns, that is BLAS's product of √v x with itself. */
enum { BC_WIDE_GRAM = 128 };
/* False if some v is negative. */
bool bc_square_roots(const double *v, size_t length, double *roots);

double bc_sum(const double *values, size_t count);
double bc_dot(const double *a, const double *b, size_t count);
/* out[i] = a[i] b[i]. `out` may be either. */
void bc_multiply(const double *a, const double *b, size_t count, double *out);

/* bc_add_dots and bc_combine, always by our own loops. */
void bc_add_dots_in_lanes(bc_columns a, bc_columns b, size_t length, double *sums, size_t stride);
void bc_combine_in_lanes(bc_columns x, size_t length, bc_columns betas, const double *offset,
                         double *out);
