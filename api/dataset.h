/* A stored dataset, as a job sees it. Its functions are thread-safe. */
#pragma once

#include "core/base/arena.h"
#include "core/base/table.h"

typedef struct api_dataset {
    bc_table table;
    const char *name; /* or NULL */
    /* The rows' fields as they were uploaded, trimmed and in UTF-8: for each row one a column, in
     * `arena`. In a number column, the decimal mark is a point. A missing value is NULL. Ascending
     * rows are quickest. */
    bc_status (*row_text)(const struct api_dataset *self, const int64_t *rows, size_t count,
                          bc_arena *arena, const char ***fields, bc_error *error);
    /* The line of the upload on which the row starts, from 1, or 0 if it has no lines. */
    bc_status (*line_of)(const struct api_dataset *self, int64_t row, int64_t *line,
                         bc_error *error);
} api_dataset;
