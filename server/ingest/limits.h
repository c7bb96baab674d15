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
    INGEST_MAX_BATCH_BYTES = 64 << 20, /* of a columnar upload, and of its header */
    INGEST_MAX_MISSING_WORDS = 32,     /* in the option `na`, and in `keep` */

    /* The memory for the levels of all columns together. Past it, the largest column is stored
     * without its levels, unless it is within both of the other two. */
    INGEST_MAX_TOTAL_LEVEL_BYTES = 128 << 20,
    INGEST_SURE_LEVELS = 4096,
    INGEST_SURE_LEVEL_BYTES = 1 << 20,
};
