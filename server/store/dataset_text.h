/* The text of a dataset's rows, in checksummed blocks, with an index from row to block. */
#pragma once

#include "server/store/dataset_segment.h"

typedef struct {
    const char *fields; /* each ends in NUL */
    size_t size;        /* below 2^STORE_ROW_SIZE_BITS */
    int64_t line;
} store_row;

typedef struct {
    store_part text, index;
    int64_t rows;
    bc_buffer pending_text, pending_index;
    size_t block_start; /* in pending_text */
} store_text_writer;

bc_status store_text_create(store_text_writer *writer, const char *folder, bc_error *error);
bc_status store_text_append(store_text_writer *writer, store_row row, bc_error *error);
bc_status store_text_flush(store_text_writer *writer, bc_error *error);
void store_text_close(store_text_writer *writer);

/* Reads flushed rows in order. Start it zeroed but for `text`, and free `window` after it. */
typedef struct {
    const store_part *text;
    bc_buffer window;
    uint64_t offset; /* in the file, of the window's end */
    size_t used;
} store_text_scan;

/* The row lasts until the next call. */
bc_status store_text_next(store_text_scan *scan, store_row *row, bc_error *error);

typedef struct {
    const store_block_entry *entries;
    size_t count;
} store_text_index;

/* The segment's index, verified: in `arena` or, if it is large, mapped by `map`. */
bc_status store_text_read_index(const store_segment *segment, bc_arena *arena, store_part *map,
                                store_text_index *index, bc_error *error);

/* The last block that was read, and its rows from `next` up to `end`, which start at `used`. */
typedef struct {
    bc_buffer block;
    size_t used;
    uint64_t next, end;
} store_text_cursor;

/* Both verify the blocks that they read. The row lasts until the cursor moves. */
bc_status store_text_find(const store_part *text, store_text_index index, int64_t number,
                          store_text_cursor *cursor, store_row *row, bc_error *error);
typedef bc_status store_row_visitor(void *context, int64_t number, store_row row, bc_error *error);
bc_status store_text_visit(const store_part *text, store_text_index index, store_row_visitor *visit,
                           void *context, bc_error *error);
