/* A dataset in the making, and the interface of the formats that fill it. */
#pragma once

#include "server/ingest/field.h"
#include "server/ingest/settings.h"
#include "server/store/dataset_writer.h"

typedef struct {
    bc_arena arena;
    ingest_settings settings;
    store_dataset_writer writer;
    bc_strings warnings;

    bc_strings names; /* one a field, "" where it has none */
    int64_t names_line;
    ingest_notation notation;

    store_segments earlier;    /* those of the base that have levels, and its last */
    const store_segment *base; /* its last, or NULL if the upload extends no dataset */

    /* One a field, once the shape is known. */
    const char **column_names;
    struct ingest_tally *tallies;
    size_t level_bytes; /* of all the tallies */

    store_column *columns;
    size_t column_count;
} ingest_draft;

typedef struct {
    size_t state_size; /* the state starts zeroed */
    bc_status (*feed)(void *state, ingest_draft *draft, const char *bytes, size_t size,
                      bc_error *error);
    /* Writes the values, and makes the draft's columns. */
    bc_status (*finish)(void *state, ingest_draft *draft, bc_error *error);
    void (*free)(void *state);
} ingest_format;

extern const ingest_format ingest_csv_format, ingest_json_format, ingest_npy_format,
    ingest_columnar_format;

/* As BC_FAIL, at a line of the upload. */
#define INGEST_FAIL(error, status, at_line, column, ...)                                           \
    (bc_error_set(error, status, "", -1, column, __VA_ARGS__), (error)->line = (at_line), (status))

/* Adds a field's name, which is valid UTF-8: composed and, if it comes from text, trimmed. */
bc_status ingest_add_name(ingest_draft *draft, ingest_field name, int64_t line, bc_error *error);
/* Names fields x1, x2, … until `count` have a name. */
bc_status ingest_number_names(ingest_draft *draft, size_t count, bc_error *error);
/* Refuses repeated names or, if the settings say so, numbers them. */
bc_status ingest_settle_names(ingest_draft *draft, bc_error *error);

bc_status ingest_refuse_columns(int64_t line, bc_error *error);
bc_status ingest_refuse_long_field(int64_t line, const char *column, bc_error *error);
bc_status ingest_refuse_long_row(int64_t line, bc_error *error);
/* Refuses a table with no cells, or with more than the largest upload has bytes. */
bc_status ingest_check_shape(const ingest_draft *draft, uint64_t rows, uint64_t columns,
                             bc_error *error);

static inline bc_status ingest_check_stopping(const ingest_draft *draft, bc_error *error) {
    return draft->settings.stopping && atomic_load(draft->settings.stopping)
               ? BC_FAIL(error, BC_ERR_BUSY, "The daemon is stopping. Upload the file again later.")
               : BC_OK;
}
