/* A symmetric matrix, dense or sparse. Its users need not know which. */
#pragma once

#include "core/base/arena.h"
#include "core/base/buffer.h"

/* Of the lower triangle: row ≥ column. */
typedef struct {
    uint32_t row, column;
    double value;
} bc_entry;

typedef struct {
    size_t order;
    double *dense;     /* [order²], both triangles; NULL if the matrix is sparse */
    bc_entry *entries; /* distinct, by column and then by row */
    size_t count;
} bc_symmetric;

/* Takes over `values`, in which the entries [i * order + j] with j ≤ i are set. */
bc_symmetric bc_symmetric_dense(size_t order, double *values);
/* From entries in any order. Those in one place add up. */
bc_status bc_symmetric_sparse(size_t order, const bc_entry *entries, size_t count, bc_arena *arena,
                              bc_symmetric *matrix, bc_error *error);
/* a + scale · b, of which both are dense or both sparse. */
bc_status bc_symmetric_sum(const bc_symmetric *a, double scale, const bc_symmetric *b,
                           bc_arena *arena, bc_symmetric *sum, bc_error *error);

/* y += scale · matrix · x */
void bc_symmetric_add_product(const bc_symmetric *matrix, double scale, const double *x, double *y);
double bc_symmetric_diagonal_entry(const bc_symmetric *matrix, size_t index);
void bc_symmetric_diagonal(const bc_symmetric *matrix, double *diagonal);
bool bc_symmetric_is_finite(const bc_symmetric *matrix);
/* Sets the rows and columns that `cleared` marks to 0. */
void bc_symmetric_clear(bc_symmetric *matrix, const bool *cleared);
/* Multiplications in one product. */
size_t bc_symmetric_cost(const bc_symmetric *matrix);

void bc_symmetric_pack(const bc_symmetric *matrix, bc_buffer *packed);
bc_status bc_symmetric_unpack(bc_reader *packed, bc_arena *arena, bc_symmetric *matrix,
                              bc_error *error);
