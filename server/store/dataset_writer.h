/* Writes a dataset's folder: first any text, then the values, and last the manifest. */
#pragma once

#include "server/store/dataset_text.h"

typedef struct {
    const char *folder;
    const store_segment *base; /* the last of the dataset that this extends, or NULL */
    store_text_writer text;
    store_part values;
    store_manifest facts;
    size_t rows, fields;
} store_dataset_writer;

/* `folder` and `base` must outlive the writer, which is closed also after a failure. */
bc_status store_dataset_create(store_dataset_writer *writer, const char *folder,
                               const store_segment *base, bc_error *error);
void store_dataset_writer_close(store_dataset_writer *writer);

/* Comes before the first value is written. */
void store_dataset_set_shape(store_dataset_writer *writer, size_t rows, size_t fields);
/* `count` values of one field, from `row` on. They may run on into the next fields. */
bc_status store_dataset_write_values(store_dataset_writer *writer, size_t field, size_t row,
                                     const double *values, size_t count, bc_error *error);
/* Replaces each value of a field but NaN by `codes[value]`, or by 0 if `codes` is NULL. */
bc_status store_dataset_recode(store_dataset_writer *writer, size_t field, const double *codes,
                               bc_error *error);

typedef struct {
    store_column *columns; /* in the base's order, with `places` only where they changed */
    size_t column_count;
    char decimal_mark;
    bool thousands;
    const char *missing_words, *kept_words;
} store_contents;

/* Gives each column its range and its sections, writes the manifest and syncs everything. */
bc_status store_dataset_commit(store_dataset_writer *writer, const store_contents *contents,
                               bc_error *error);
