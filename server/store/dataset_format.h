/* The layout of a dataset's folder, which docs/data.md describes. Numbers are little-endian. */
#pragma once

#include <stdint.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "datasets are mapped as little-endian");

#define STORE_DATASET_MAGIC "bcoreset"
enum { STORE_DATASET_VERSION = 1 };

/* The start of the file `manifest`. Every version begins with the same three members. After it
 * come a store_column_entry a column and then, for each column, NUL-terminated: its name, its
 * first text and its levels. */
typedef struct {
    char magic[8];
    uint64_t checksum; /* of everything after it */
    uint64_t version;
    uint64_t rows, columns;
    uint64_t fields; /* columns in `values`, among them empty ones that the table leaves out */
    uint64_t decimal_mark;
    uint64_t text_size, index_size; /* 0 if the upload had no text */
    uint64_t values_checksum, index_checksum;
} store_manifest;

typedef struct {
    uint64_t field; /* position in `values`, and in a row of `text` */
    uint64_t type, too_many_levels, row_names, level_count;
    int64_t missing, first_text_row;
} store_column_entry;

/* `text` is a run of rows. Each is 8 bytes, line << STORE_ROW_SIZE_BITS | size, and then `size`
 * bytes of NUL-terminated fields. Empty fields at the end may be left out. */
enum { STORE_ROW_SIZE_BITS = 24 };

/* `index` has an entry for each block of whole rows in `text`. */
typedef struct {
    uint64_t end_row, end_offset, checksum;
} store_block_entry;
