/* Finding the column that a user means, and refusing columns that cannot play their part. */
#pragma once

#include "core/base/strings.h"
#include "core/base/table.h"

/* The text without letter case, in any alphabet. NULL, with the arena marked, on failure. */
const char *bc_fold_case(bc_arena *arena, const char *text);
/* The shortest text that reads back as `value`. */
const char *bc_number_text(bc_arena *arena, double value);
/* The finite number that the whole of `text` is, or NaN. */
double bc_text_number(const char *text);
/* 1 for TRUE and 0 for FALSE, in any letter case, or else NaN. */
double bc_text_truth(const char *text);
/* Whether it starts as 2024-01-31 does, so that its order is that of its bytes. */
bool bc_is_iso_date(const char *text);

/* The column with this name, or else the only one that differs from it in letter case. `hint` is
 * where to look first. */
bc_status bc_find_column(const bc_table *table, const char *name, size_t hint, const char *pointer,
                         size_t *position, bc_error *error);
/* Whether a column is among the default predictors or columns, if it has no other role. */
bool bc_used_by_default(const bc_column *column);

/* Refuses a column that holds text. `advice` says what else the user can do. */
bc_status bc_require_numbers(const bc_column *column, const char *pointer, const char *advice,
                             bc_error *error);
#define BC_COMPARE_ADVICE " To use text, compare it: name == \"text\"."
bc_status bc_fail_many_levels(const char *column, const char *pointer, bc_error *error);

/* As BC_FAIL_ROW, with a pointer as well. */
#define BC_FAIL_DATA(error, status, pointer, row, column, ...)                                     \
    (bc_error_set(error, status, pointer, row, column, __VA_ARGS__), (status))
