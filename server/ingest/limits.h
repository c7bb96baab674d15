/* The limits on an upload, which docs/data.md lists. Its size, also after gunzip, is limited by
 * ingest_options.max_bytes, and so is its number of cells. */
#pragma once

enum {
    INGEST_MAX_COLUMNS = 65536,
    INGEST_MAX_NAME_BYTES = 1024,
    INGEST_MAX_FIELD_BYTES = 1 << 20,
    INGEST_MAX_ROW_BYTES = 8 << 20,
    INGEST_MAX_NESTING = 16, /* of brackets in a JSON row */
    INGEST_MAX_NPY_HEADER_BYTES = 1 << 16,
    INGEST_MAX_MISSING_WORDS = 32, /* in the option `na` */

    /* Past either of these a column is stored without its levels, and the upload goes on. */
    INGEST_MAX_LEVELS = 4096,
    INGEST_MAX_LEVEL_BYTES = 1 << 20,
    /* The memory for the levels of all columns together. */
    INGEST_MAX_TOTAL_LEVEL_BYTES = 128 << 20,
};
