/* Finds a CSV file's delimiter, and where its table starts, from the start of its text. */
#pragma once

#include "server/ingest/settings.h"

/* What is looked at. It is fixed, so that the pieces in which an upload comes do not matter. */
enum { INGEST_SAMPLE_BYTES = 4 << 20 };

typedef struct {
    char delimiter;
    int64_t first_line;
    int64_t title_line; /* the first line that was taken for a title, or 0 */
} ingest_layout;

bc_status ingest_find_layout(const ingest_settings *settings, const char *sample, size_t size,
                             ingest_layout *layout, bc_error *error);
