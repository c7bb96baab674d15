#include "core/model/design/names.h"

#include "core/base/numerals.h"
#include "core/model/design/notices.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unicase.h>

const char *bc_fold_case(bc_arena *arena, const char *text) {
    size_t size = 0;
    bool folded_already = true;
    for (; text[size]; size++) {
        folded_already &= (signed char)text[size] > 0 && (text[size] < 'A' || text[size] > 'Z');
    }
    if (folded_already) {
        return text;
    }
    uint8_t *folded = u8_casefold((const uint8_t *)text, strlen(text) + 1, NULL, NULL, NULL, &size);
    const char *copy = folded ? BC_COPY(arena, char, folded, size) : NULL;
    free(folded);
    arena->failed |= !copy;
    return copy;
}

const char *bc_number_text(bc_arena *arena, double value) {
    char text[BC_NUMERAL_SIZE];
    bc_write_numeral(value, text);
    return BC_COPY(arena, char, text, strlen(text) + 1);
}

double bc_text_number(const char *text) {
    double value;
    size_t length = bc_read_numeral(text, &value);
    return length && !text[length] && isfinite(value) ? value : NAN;
}

double bc_text_truth(const char *text) {
    return strcasecmp(text, "true") == 0 ? 1 : strcasecmp(text, "false") == 0 ? 0 : NAN;
}

bool bc_is_iso_date(const char *text) {
    const char *form = "0000-00-00";
    while (*form && (*form == '-' ? *text == '-' : *text >= '0' && *text <= '9')) {
        form++, text++;
    }
    return !*form;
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
           strcmp(column->name, BC_CORESET_WEIGHTS) != 0;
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
                        "\"%.100s\" has more than %d levels, or too much text in them, like an ID "
                        "or a date. Leave it out, by listing `predictors` or with \"- name\" in a "
                        "formula, or group its values.",
                        column, BC_MAX_LEVELS);
}
