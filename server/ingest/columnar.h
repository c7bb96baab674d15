/* The typed, columnar format, which docs/data.md describes: a header, and batches of blocks. */
#pragma once

#include "server/ingest/draft.h"

#define INGEST_COLUMNAR_MAGIC "bcorecol"

typedef enum { INGEST_FLOAT64, INGEST_INT64, INGEST_BOOL, INGEST_LABELS } ingest_block_type;

typedef struct {
    ingest_block_type type;
    const json_t *levels; /* strings, in their declared order; or NULL */
} ingest_typed_column;

/* A whole upload, whose framing has been checked. */
typedef struct {
    const ingest_typed_column *columns; /* one a field */
    uint64_t rows;
    store_part spool; /* each batch, after its size as 8 bytes */
} ingest_batches;

static inline uint32_t ingest_u32_at(const char *bytes) {
    uint32_t value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

/* A block of labels starts with their count and their size, and only those are read. */
enum { INGEST_LABELS_HEAD = 8 };

static inline uint64_t ingest_block_size(ingest_block_type type, uint64_t rows, const char *block) {
    return type == INGEST_LABELS
               ? INGEST_LABELS_HEAD + (uint64_t)ingest_u32_at(block + 4) + 4 * rows
           : type == INGEST_BOOL ? rows
                                 : 8 * rows;
}

/* Writes the values, and makes the draft's columns. */
bc_status ingest_read_batches(ingest_draft *draft, const ingest_batches *batches, bc_buffer *batch,
                              bc_error *error);
