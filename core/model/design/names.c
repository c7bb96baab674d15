#include "core/model/design/names.h"

#include "core/model/design/design.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unicase.h>

const char *bc_fold_case(bc_arena *arena, const char *text) {
    size_t size;
    uint8_t *folded = u8_casefold((const uint8_t *)text, strlen(text) + 1, NULL, NULL, NULL, &size);
    const char *copy = folded ? BC_COPY(arena, char, folded, size) : NULL;
    free(folded);
    arena->failed |= !copy;
    return copy;
}

const char *bc_number_text(bc_arena *arena, double value) {
    char text[32];
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, value);
        if (strtod(text, NULL) == value) {
            break;
        }
    }
    return bc_arena_printf(arena, "%s", text);
}

double bc_text_number(const char *text) {
    char *end;
    double value = strtod(text, &end);
    return end != text && !*end && isfinite(value) ? value : NAN;
}

static bc_status find_in_any_case(const bc_table *table, const char *name, const char *pointer,
                                  size_t *position, bc_error *error) {
    BC_SCRATCH(scratch);
    const char *wanted = bc_fold_case(&scratch, name), *found = NULL;
    const char **names = BC_NEW(&scratch, const char *, table->column_count);
    BC_TRY(bc_arena_status(&scratch, error));
    for (size_t c = 0; c < table->column_count; c++) {
        names[c] = table->columns[c].name;
        const char *folded = bc_fold_case(&scratch, names[c]);
        BC_TRY(bc_arena_status(&scratch, error));
        if (strcmp(folded, wanted) != 0) {
            continue;
        }
        if (found) {
            return BC_FAIL_DATA(error, BC_ERR_AMBIGUOUS, pointer, -1, name,
                                "\"%.100s\" could be the column \"%.100s\" or \"%.100s\". Write "
                                "the name in the same letter case as the one that you mean.",
                                name, found, names[c]);
        }
        found = names[c];
        *position = c;
    }
    if (found) {
        return BC_OK;
    }
    const char *nearest = bc_nearest_name(name, names, table->column_count);
    return BC_FAIL_DATA(error, BC_ERR_UNKNOWN_COLUMN, pointer, -1, name,
                        "The dataset has no column \"%.100s\". Did you mean \"%.100s\"?", name,
                        nearest ? nearest : "");
}

bc_status bc_find_column(const bc_table *table, const char *name, size_t hint, const char *pointer,
                         size_t *position, bc_error *error) {
    for (size_t step = 0; step < table->column_count; step++) {
        *position = (hint + step) % table->column_count;
        if (strcmp(table->columns[*position].name, name) == 0) {
            return BC_OK;
        }
    }
    return find_in_any_case(table, name, pointer, position, error);
}

bool bc_used_by_default(const bc_column *column) {
    return !column->row_names && strcmp(column->name, ".row") != 0 &&
           strcmp(column->name, ".weight") != 0;
}

bc_status bc_require_numbers(const bc_column *column, const char *pointer, const char *advice,
                             bc_error *error) {
    if (column->type == BC_COLUMN_MIXED) {
        return BC_FAIL_DATA(error, BC_ERR_DATA, pointer, column->first_text_row, column->name,
                            "Column \"%.100s\" is mostly numbers, but has the text \"%.100s\". "
                            "Correct it, or upload with `na` if it marks a missing value.%s",
                            column->name, column->first_text ? column->first_text : "", advice);
    }
    if (column->type == BC_COLUMN_CATEGORY) {
        return BC_FAIL_DATA(error, BC_ERR_DATA, pointer, -1, column->name,
                            "Column \"%.100s\" holds text, and numbers are needed here.%s",
                            column->name, advice);
    }
    return BC_OK;
}

bc_status bc_fail_many_levels(const char *column, const char *pointer, bc_error *error) {
    return BC_FAIL_DATA(error, BC_ERR_LIMIT, pointer, -1, column,
                        "\"%.100s\" has more than %d levels, like an ID or a date, and each would "
                        "be a parameter. Leave it out, by listing `predictors` or with "
                        "\"- name\" in a formula, or group its values.",
                        column, BC_MAX_LEVELS);
}
