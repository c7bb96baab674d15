/* An upload's options, checked. */
#pragma once

#include "server/ingest/ingest.h"
#include "server/ingest/limits.h"

typedef enum { INGEST_CSV, INGEST_JSON, INGEST_NPY } ingest_type;
typedef enum {
    INGEST_HEADER_UNSTATED,
    INGEST_HEADER_PRESENT,
    INGEST_HEADER_ABSENT,
    INGEST_HEADER_UNIQUE, /* present, and repeated names are to be numbered */
} ingest_header;

typedef struct {
    ingest_type type;
    const char *charset; /* NULL for UTF-8 */
    bool gzip, transpose;
    char delimiter, decimal; /* 0 if not stated */
    int64_t skip, footer;    /* -1 if not stated */
    ingest_header header;
    bc_strings missing_words;                         /* beyond the usual ones */
    double missing_numbers[INGEST_MAX_MISSING_WORDS]; /* those of them that are numbers */
    size_t missing_number_count;
    uint64_t max_bytes;
    const atomic_bool *stopping;
} ingest_settings;

bc_status ingest_settings_read(const ingest_options *options, bc_arena *arena,
                               ingest_settings *settings, bc_error *error);
