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
/* out + s * length = offset + x βₛ, where each β has x.count values. `offset` may be NULL. */
void bc_combine(bc_columns x, size_t length, bc_columns betas, const double *offset, double *out);

/* The same, always by our own loops. */
void bc_add_dots_in_lanes(bc_columns a, bc_columns b, size_t length, double *sums, size_t stride);
void bc_combine_in_lanes(bc_columns x, size_t length, bc_columns betas, const double *offset,
                         double *out);
