/* The layout of a dataset's folder, which docs/data.md describes. Numbers are little-endian.
 *
 * A folder holds one segment of rows. Its dataset is the rows of its base, if it has one, and then
 * those. */
#pragma once

#include "core/base/table.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "datasets are mapped as little-endian");

#define STORE_DATASET_MAGIC "bcoreset"
enum { STORE_DATASET_VERSION = 2 };

/* The name of a dataset's folder, or "". */
typedef struct {
    char text[24];
} store_dataset_id;

/* The start of the file `manifest`. Every version begins with the same three members. After it come
 * a store_column_entry a column and then, NUL-terminated: each column's name and first text, and
 * the options `na` and `keep`. Version 1 has no options, and each first text is followed by the
 * column's levels. */
typedef struct {
    char magic[8];
    uint64_t checksum; /* of everything after it */
    uint64_t version;
    uint64_t rows, columns;
    uint64_t fields; /* columns in `values`, among them empty ones that the table leaves out */
    uint64_t decimal_mark;
    uint64_t text_size, index_size; /* 0 if the upload had no text */
    uint64_t values_checksum;       /* of what no run or section covers: in version 1, of all */
    uint64_t index_checksum;
    /* Version 1 ends here. */
    uint64_t first_row;
    uint64_t values_size, values_start, values_stride; /* field f starts at start + f × stride */
    uint64_t thousands;                                /* whether marks between them were read */
    uint64_t base_checksum;                            /* of its manifest */
    store_dataset_id base;
    store_dataset_id levels_base; /* the nearest before it that has levels or places */
} store_manifest;

/* A field of at least this size is laid out so that its pages can be mapped into their place in the
 * dataset's column. */
enum { STORE_MAPPED_BYTES = 256 << 10, STORE_PAGE_BYTES = 4096 };

/* Bytes of `values`, after its fields. */
typedef struct {
    uint64_t offset, size, checksum;
} store_section;

/* Where a segment has the text of a column's values. */
typedef enum { STORE_IN_TEXT, STORE_AS_NUMBERS, STORE_AS_LEVELS } store_form;

/* How a column's numbers are written. Two texts of one of the first two ways are two numbers. */
enum { STORE_SHORTEST = 1, STORE_POINT_ZERO = 2, STORE_ANY_SPELLING = 4 };

/* But for `field`, `form` and the sections, this describes the whole dataset. */
typedef struct {
    uint64_t field; /* position in `values`, and in a row of `text` */
    uint64_t type, too_many_levels, row_names, level_count;
    int64_t missing, first_text_row;
    /* Version 1 ends here. */
    uint64_t form, spellings;
    uint64_t typed, ordered;           /* an upload declared it as text, and its levels' order */
    int64_t numeric_count, text_count; /* of a text column's values, by how they look */
    double least, most;                /* NaN if some of its rows are in version 1 */
    uint64_t whole;
    store_section runs;   /* a store_run for each run that has rows of the segment */
    store_section levels; /* those that the segment adds, NUL-terminated */
    store_section places; /* a uint32_t for each level so far, or none if they did not change */
} store_column_entry;

/* Of the rows that a segment has in one run of BC_RUN_ROWS. */
typedef struct {
    bc_digest digest;
    double count, mean, squares; /* of the values that are not missing; squares about the mean */
} store_run;

/* `text` is a run of rows. Each is 8 bytes, line << STORE_ROW_SIZE_BITS | size, and then `size`
 * bytes of NUL-terminated fields. Empty fields at the end may be left out. */
enum { STORE_ROW_SIZE_BITS = 24 };

/* `index` has an entry for each block of whole rows in `text`. */
typedef struct {
    uint64_t end_row, end_offset, checksum;
} store_block_entry;
