/* A read-only view of a dataset's columns. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum { BC_COLUMN_NUMBER, BC_COLUMN_CATEGORY, BC_COLUMN_MIXED } bc_column_type;

typedef struct {
    const char *name;
    bc_column_type type;
    /* One a row, NaN where missing. A number column holds finite values. The others hold
     * positions in `levels`, or 0 throughout if `too_many_levels`. */
    const double *values;
    int64_t missing;
    const char *const *levels; /* the distinct texts, sorted by bytes */
    size_t level_count;
    bool too_many_levels;   /* the levels were not kept, so no model can use the column */
    bool row_names;         /* had no name, as R's first column: never used by default */
    int64_t first_text_row; /* of a mixed column: the first value that is not a number */
    const char *first_text;
} bc_column;

typedef struct {
    int64_t first_row; /* the number of the row at values[0]: 0, except in a worker's shard */
    int64_t rows;
    size_t column_count;
    const bc_column *columns;
} bc_table;
