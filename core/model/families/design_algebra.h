/* Products with the design matrix X: the first `terms` columns of at most BC_CHUNK_ROWS rows. */
#pragma once

#include "core/base/rows.h"

/* out[s * rows->count + i] = offset[i] + x_i · β_s, where β_s starts at betas + s * stride.
 * `offset` may be NULL. */
void bc_design_times(const bc_rows *rows, size_t terms, const double *offset, const double *betas,
                     size_t stride, size_t count, double *out);
/* sums += Xᵀ v */
void bc_design_add_transposed(const bc_rows *rows, size_t terms, const double *v, double *sums);
/* Adds Xᵀ diag(v) X to sums[i * stride + j] for j ≤ i, and to some of the entries above them.
 * `work` has room for bc_design_gram_work(terms) doubles. */
void bc_design_add_gram(const bc_rows *rows, size_t terms, const double *v, double *sums,
                        size_t stride, double *work);
size_t bc_design_gram_work(size_t terms);

double bc_dot(const double *a, const double *b, size_t count);
/* out[i] = a[i] b[i]. `out` may be either. */
void bc_multiply(const double *a, const double *b, size_t count, double *out);
