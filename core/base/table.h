/* A read-only view of a dataset's columns. */
#pragma once

#include "core/base/runtime.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Of a column, and of a factor. */
enum { BC_MAX_LEVELS = 1000000 };

typedef enum {
    BC_COLUMN_NUMBER,
    BC_COLUMN_CATEGORY,
    BC_COLUMN_MIXED,
    BC_COLUMN_NUMERALS /* a number column by its texts, in which 0117 is not 117 */
} bc_column_type;

/* A stored column is hashed in runs of this many rows, counted from the table's first. */
enum { BC_RUN_ROWS = 8192 };

typedef struct {
    uint64_t low, high; /* XXH3_128bits of the run's values */
} bc_digest;

/* Of the values that are not missing, unweighted. It does not depend on how the rows were
 * uploaded. */
typedef struct {
    double least, most, mean, sd; /* the population's standard deviation */
    bool whole;
} bc_column_summary;

typedef struct {
    const char *name;
    bc_column_type type;
    /* One a row, NaN where missing. A number column holds finite values. The others hold
     * positions in `levels`, or 0 throughout if `too_many_levels`. */
    const double *values;
    int64_t missing;
    const char *const *levels; /* the distinct texts */
    size_t level_count;
    const uint32_t *places; /* of each level, in an order that the upload declared; or NULL */
    bool too_many_levels;   /* the levels were not kept, so no model can use the column */
    bool row_names;         /* had no name, as R's first column: never used by default */
    int64_t first_text_row; /* of a mixed column: the first value that is not a number */
    const char *first_text;
    /* Kept from the upload, or NULL. */
    const bc_digest *digests; /* one a run */
    const bc_column_summary *summary;
} bc_column;

/* Where a stored table's columns come from. Its functions are thread-safe, and what they give lasts
 * as long as the table. */
typedef struct bc_table_source {
    /* Makes what the column points to readable, and refuses it if it is damaged. */
    bc_status (*load)(struct bc_table_source *self, size_t column, const bc_runtime *runtime,
                      bc_error *error);
    /* A number column as BC_COLUMN_NUMERALS. With `only_on_clash`, NULL unless two of its texts
     * read as one number. */
    bc_status (*spell)(struct bc_table_source *self, size_t column, bool only_on_clash,
                       const bc_runtime *runtime, const bc_column **numerals, bc_error *error);
} bc_table_source;

typedef struct {
    int64_t first_row; /* the number of the row at values[0]: 0, except in a worker's shard */
    int64_t rows;
    size_t column_count;
    const bc_column *columns;
    bc_table_source *source; /* NULL if every column is in memory */
} bc_table;

/* Comes before any use of the column's values, levels, digests or summary. Binding a model does it.
 */
static inline bc_status bc_table_load(const bc_table *table, size_t column,
                                      const bc_runtime *runtime, bc_error *error) {
    return table->source ? table->source->load(table->source, column, runtime, error) : BC_OK;
}
