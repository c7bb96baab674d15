/* Weighted rows in the form that a model reads. A chunk of a pass, a partition and a coreset are
 * all of this type. */
#pragma once

#include "core/base/arena.h"
#include "core/base/buffer.h"
#include "core/base/products.h"

/* The most rows and draws that a family is given at once, so that its work stays in cache. */
enum { BC_CHUNK_ROWS = 512, BC_CHUNK_DRAWS = 32 };

typedef struct {
    size_t count, width;
    size_t stride;   /* the capacity, and the distance between columns */
    int64_t *ids;    /* row numbers in the dataset */
    double *weights; /* positive */
    double *values;  /* column c of row i is values[c * stride + i] */
    /* Of a corrected coreset, or NULL: what the other rows add. Copies and packed rows lack it. */
    const struct bc_remainder *remainder;
} bc_rows;

static inline double *bc_rows_column(const bc_rows *rows, size_t column) {
    return rows->values + column * rows->stride;
}

static inline bc_columns bc_leading_columns(const bc_rows *rows, size_t count) {
    return (bc_columns){rows->values, count, rows->stride};
}

/* No rows, and room for `capacity`. A failure marks the arena. */
bc_rows bc_rows_new(bc_arena *arena, size_t capacity, size_t width);
/* A view of at most `count` rows, from `first` on. */
bc_rows bc_rows_slice(const bc_rows *rows, size_t first, size_t count);
/* Copies row `index` of `from` to the end of `rows`, which must have room. */
void bc_rows_append(bc_rows *rows, const bc_rows *from, size_t index, double weight);
void bc_rows_append_all(bc_rows *rows, const bc_rows *from);
double bc_rows_total_weight(const bc_rows *rows);
/* A copy in ascending order of id, in which rows with one id are one row with their summed weight.
 */
bc_status bc_rows_sorted(const bc_rows *rows, bc_arena *arena, bc_rows *sorted, bc_error *error);

/* Rows as bytes: a run of records of (id, weight, values), so that runs can be joined. */
void bc_rows_pack_row(const bc_rows *rows, size_t index, double weight, bc_buffer *packed);
void bc_rows_pack(const bc_rows *rows, bc_buffer *packed);
bc_status bc_rows_unpack(const void *packed, size_t size, size_t width, bc_arena *arena,
                         bc_rows *rows, bc_error *error);
