/* Writes a dataset's folder: first any text, then the values, and last the manifest. */
#pragma once

#include "core/base/table.h"
#include "server/store/dataset_text.h"

typedef struct {
    const char *folder;
    store_text_writer text;
    store_part values;
    /* The shape of `values`, set before the first is written. */
    size_t rows, fields;
} store_dataset_writer;

/* `folder` must outlive the writer, which is closed also after a failure. */
bc_status store_dataset_create(store_dataset_writer *writer, const char *folder, bc_error *error);
void store_dataset_writer_close(store_dataset_writer *writer);

/* `count` values of one field, from `row` on. They may run on into the next fields. */
bc_status store_dataset_write_values(store_dataset_writer *writer, size_t field, size_t row,
                                     const double *values, size_t count, bc_error *error);
/* Replaces each value of a field but NaN by `codes[value]`, or by 0 if `codes` is NULL. */
bc_status store_dataset_recode(store_dataset_writer *writer, size_t field, const double *codes,
                               bc_error *error);
/* Writes the manifest and syncs everything. Column c of `table` is field `fields[c]`, and its
 * `values` are not read. */
bc_status store_dataset_commit(store_dataset_writer *writer, const bc_table *table,
                               const size_t *fields, char decimal_mark, bc_error *error);
