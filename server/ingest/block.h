/* Turns values that come row by row into runs of each column. */
#pragma once

#include "core/base/arena.h"
#include "server/store/dataset_writer.h"

typedef struct {
    store_dataset_writer *writer;
    const bool *wanted; /* the fields to write, or NULL for all */
    double *values;
    size_t capacity, stride; /* in rows */
    size_t first_row, rows;
} ingest_block;

/* For the writer's shape. A failure marks the arena. */
ingest_block ingest_block_new(store_dataset_writer *writer, const bool *wanted, bc_arena *arena);

static inline void ingest_block_set(ingest_block *block, size_t field, double value) {
    block->values[field * block->stride + block->rows] = value;
}

/* Writes the block when it is full, and after the table's last row. */
bc_status ingest_block_end_row(ingest_block *block, bc_error *error);
