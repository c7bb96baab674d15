#include "core/base/rows.h"

#include <stdlib.h>
#include <string.h>

bc_rows bc_rows_new(bc_arena *arena, size_t capacity, size_t width) {
    return (bc_rows){.width = width,
                     .stride = capacity,
                     .ids = BC_RESERVE(arena, int64_t, capacity),
                     .weights = BC_RESERVE(arena, double, capacity),
                     .values = bc_arena_reserve(arena, capacity, width * sizeof(double))};
}

bc_rows bc_rows_slice(const bc_rows *rows, size_t first, size_t count) {
    bc_rows slice = *rows;
    slice.count = bc_min(count, rows->count - first);
    slice.ids += first;
    slice.weights += first;
    slice.values += rows->width > 0 ? first : 0;
    return slice;
}

void bc_rows_append(bc_rows *rows, const bc_rows *from, size_t index, double weight) {
    size_t at = rows->count++;
    rows->ids[at] = from->ids[index];
    rows->weights[at] = weight;
    for (size_t c = 0; c < rows->width; c++) {
        bc_rows_column(rows, c)[at] = bc_rows_column(from, c)[index];
    }
}

void bc_rows_append_all(bc_rows *rows, const bc_rows *from) {
    size_t at = rows->count, count = from->count;
    memmove(rows->ids + at, from->ids, count * sizeof(int64_t));
    memmove(rows->weights + at, from->weights, count * sizeof(double));
    for (size_t c = 0; c < rows->width; c++) {
        memmove(bc_rows_column(rows, c) + at, bc_rows_column(from, c), count * sizeof(double));
    }
    rows->count += count;
}

double bc_rows_total_weight(const bc_rows *rows) {
    double total = 0;
    for (size_t i = 0; i < rows->count; i++) {
        total += rows->weights[i];
    }
    return total;
}

typedef struct {
    int64_t id;
    size_t index;
} placed_id;

static int compare_ids(const void *left, const void *right) {
    const placed_id *a = left, *b = right;
    if (a->id != b->id) {
        return a->id < b->id ? -1 : 1;
    }
    return (a->index > b->index) - (a->index < b->index);
}

bc_status bc_rows_sorted(const bc_rows *rows, bc_arena *arena, bc_rows *sorted, bc_error *error) {
    BC_SCRATCH(scratch);
    placed_id *order = BC_RESERVE(&scratch, placed_id, rows->count);
    bc_rows copy = bc_rows_new(arena, rows->count, rows->width);
    BC_TRY(bc_arena_status(&scratch, error));
    BC_TRY(bc_arena_status(arena, error));
    for (size_t i = 0; i < rows->count; i++) {
        order[i] = (placed_id){rows->ids[i], i};
    }
    qsort(order, rows->count, sizeof *order, compare_ids);
    for (size_t i = 0; i < rows->count; i++) {
        double weight = rows->weights[order[i].index];
        if (i > 0 && order[i].id == order[i - 1].id) {
            copy.weights[copy.count - 1] += weight;
        } else {
            bc_rows_append(&copy, rows, order[i].index, weight);
        }
    }
    *sorted = copy;
    return BC_OK;
}

void bc_rows_pack_row(const bc_rows *rows, size_t index, double weight, bc_buffer *packed) {
    double *record = bc_buffer_extend(packed, (rows->width + 2) * sizeof(double));
    if (!record) {
        return;
    }
    memcpy(record, &rows->ids[index], sizeof(int64_t));
    record[1] = weight;
    for (size_t c = 0; c < rows->width; c++) {
        record[2 + c] = bc_rows_column(rows, c)[index];
    }
}

void bc_rows_pack(const bc_rows *rows, bc_buffer *packed) {
    for (size_t i = 0; i < rows->count; i++) {
        bc_rows_pack_row(rows, i, rows->weights[i], packed);
    }
}

bc_status bc_rows_unpack(const void *packed, size_t size, size_t width, bc_arena *arena,
                         bc_rows *rows, bc_error *error) {
    size_t record_size = (width + 2) * sizeof(double);
    if (size % record_size != 0) {
        return BC_FAIL(error, BC_ERR_CORRUPT, "Packed rows end in the middle of a row.");
    }
    *rows = bc_rows_new(arena, size / record_size, width);
    BC_TRY(bc_arena_status(arena, error));
    rows->count = rows->stride;
    for (size_t i = 0; i < rows->count; i++) {
        const double *record = (const double *)packed + i * (width + 2);
        memcpy(&rows->ids[i], record, sizeof(int64_t));
        rows->weights[i] = record[1];
        for (size_t c = 0; c < width; c++) {
            bc_rows_column(rows, c)[i] = record[2 + c];
        }
    }
    return BC_OK;
}
