/* An upload's options, checked. */
#pragma once

#include "server/ingest/ingest.h"
#include "server/ingest/limits.h"
#include "server/store/dataset_segment.h"

typedef enum { INGEST_CSV, INGEST_JSON, INGEST_NPY, INGEST_COLUMNAR } ingest_type;
typedef enum {
    INGEST_HEADER_UNSTATED,
    INGEST_HEADER_PRESENT,
    INGEST_HEADER_ABSENT,
    INGEST_HEADER_UNIQUE, /* present, and repeated names are to be numbered */
} ingest_header;
typedef enum { INGEST_EMPTY_UNSTATED, INGEST_EMPTY_SKIPPED, INGEST_EMPTY_KEPT } ingest_empty_rows;

typedef struct {
    ingest_type type;
    const char *charset; /* NULL for UTF-8 */
    bool gzip, transpose;
    char delimiter, decimal; /* 0 if not stated */
    int64_t skip, footer;    /* -1 if not stated */
    ingest_header header;
    ingest_empty_rows empty;
    const char *na, *keep; /* as they were given, or "" */
    bc_strings kept_words;
    bc_strings missing_words;                         /* beyond the usual ones */
    double missing_numbers[INGEST_MAX_MISSING_WORDS]; /* those of them that are numbers */
    size_t missing_number_count;
    uint64_t max_bytes;
    const atomic_bool *stopping;
} ingest_settings;

/* The options `na` and `keep` are the base's, if there is one, unless they are given. */
bc_status ingest_settings_read(const ingest_options *options, const store_segment *base,
                               bc_arena *arena, ingest_settings *settings, bc_error *error);

static inline bool ingest_is_text(ingest_type type) {
    return type == INGEST_CSV || type == INGEST_JSON;
}

/* A number is matched by its value, since -999 may be written -999.0 or -999,00. */
static inline bool ingest_is_missing_number(const ingest_settings *settings, double value) {
    for (size_t i = 0; i < settings->missing_number_count; i++) {
        if (value == settings->missing_numbers[i]) {
            return true;
        }
    }
    return false;
}
