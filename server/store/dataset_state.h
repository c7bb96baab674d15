/* An open dataset, as the files that implement it share it. */
#pragma once

#include "server/store/dataset_files.h"
#include "server/store/dataset_segment.h"
#include "server/store/dataset_text.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct {
    store_text_index index; /* once it is read */
    store_part index_map;
    bool verified; /* all of `values`, as version 1 needs */
} store_segment_state;

typedef struct {
    atomic_bool loaded;
    const char **levels;
    uint32_t *places;
    bc_digest *digests;
    bc_column_summary summary;

    bool texts_read, clash;
    bc_column numerals; /* with `values` once they are made */
} store_column_state;

typedef struct {
    api_dataset base;
    bc_table_source source;
    pthread_mutex_t mutex; /* for all that is filled in after opening */
    bc_arena arena;
    bc_strings ids;
    store_segments segments;
    store_segment_state *segment_states;
    store_column_state *column_states;

    /* A single segment's `values` is mapped whole. Several are joined in `space`, where each column
     * has `column_bytes`. */
    store_part values;
    char *space;
    size_t column_bytes, copied_bytes, mapped_pieces;
} stored_dataset;

static inline stored_dataset *store_dataset_of(bc_table_source *source) {
    return (stored_dataset *)((char *)source - offsetof(stored_dataset, source));
}

static inline const store_segment *store_last_segment(const stored_dataset *self) {
    return &self->segments.items[self->segments.count - 1];
}

/* dataset_space.c. The last two need the mutex. */

/* Gives each column its address. */
bc_status store_space_open(stored_dataset *self, bc_column *columns, bc_error *error);
void store_space_close(stored_dataset *self);
/* Makes the column's values readable, unverified. */
bc_status store_space_fill(stored_dataset *self, size_t column, bc_error *error);
/* Writable memory for one more column, which store_space_close frees if it is a column's
 * numerals. */
bc_status store_space_add(stored_dataset *self, double **values, bc_error *error);

/* dataset_columns.c */

bc_status store_load_column(bc_table_source *source, size_t column, const bc_runtime *runtime,
                            bc_error *error);

/* dataset_rows.c */

bc_status store_row_text(const api_dataset *dataset, const int64_t *rows, size_t count,
                         bc_arena *arena, const char ***fields, bc_error *error);
bc_status store_line_of(const api_dataset *dataset, int64_t row, int64_t *line, bc_error *error);
/* Needs the mutex. */
bc_status store_load_index(stored_dataset *self, size_t segment, bc_error *error);
/* Drops the marks between thousands, and makes the decimal mark a point and the minus ASCII. */
void store_plain_number(char *text, char decimal_mark);

/* dataset_numerals.c */

bc_status store_spell_column(bc_table_source *source, size_t column, bool only_on_clash,
                             const bc_runtime *runtime, const bc_column **numerals,
                             bc_error *error);
