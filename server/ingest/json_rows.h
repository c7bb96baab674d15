/* The names and rows of a JSON dataset, each given as one parsed value. */
#pragma once

#include "server/ingest/draft.h"

typedef struct {
    const json_t *value;
    const char *text; /* what it was parsed from, NUL-terminated */
    int64_t line;
} ingest_json_piece;

/* Starts zeroed. */
typedef struct {
    bool named;        /* "columns" has come */
    size_t width;      /* of a row that is an array, once "columns" or a row has come */
    int64_t line;      /* of the first row */
    json_t *positions; /* the field of each key, for records */
    bc_buffer cells, text;
} ingest_json_rows;

bc_status ingest_json_take_names(ingest_json_rows *rows, ingest_draft *draft,
                                 ingest_json_piece names, bc_error *error);
/* A row that is an array of values. */
bc_status ingest_json_take_array(ingest_json_rows *rows, ingest_draft *draft, ingest_json_piece row,
                                 bc_error *error);
/* A row that is an object. A key that it lacks is missing. */
bc_status ingest_json_take_record(ingest_json_rows *rows, ingest_draft *draft,
                                  ingest_json_piece row, bc_error *error);
void ingest_json_rows_free(ingest_json_rows *rows);
