/* Splits CSV text into records of trimmed fields, and counts its lines. */
#pragma once

#include "core/base/buffer.h"

#include <csv.h>

typedef struct {
    const char *fields; /* each ends in NUL */
    size_t size;        /* up to the end of the last field that is not empty */
    size_t count;       /* of all fields */
    size_t filled;      /* of those that are not empty */
    size_t extent;      /* of those up to the last such */
    int64_t line;
    bool quoted; /* the first field */
} ingest_record;

typedef bc_status ingest_record_handler(void *context, const ingest_record *record,
                                        bc_error *error);

typedef struct {
    struct csv_parser parser;
    char delimiter;
    ingest_record_handler *handle;
    void *context;
    int64_t line, first_line;
    bool after_return; /* the last byte was a CR, so an LF is the same line end */
    bool begun, ended, long_field;
    bc_buffer fields;
    ingest_record record;
} ingest_records;

/* Lines before `first_line` are passed over. `handle` also gets blank records. */
void ingest_records_init(ingest_records *reader, char delimiter, int64_t first_line,
                         ingest_record_handler *handle, void *context);
bc_status ingest_records_feed(ingest_records *reader, const char *bytes, size_t size,
                              bc_error *error);
bc_status ingest_records_finish(ingest_records *reader, bc_error *error);
/* Also for a zeroed reader. */
void ingest_records_free(ingest_records *reader);
