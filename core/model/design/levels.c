#include "core/model/design/levels.h"

#include "core/model/design/names.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Text that the user did not call categorical is suspect past these counts of levels. */
enum { ID_LEVELS = 50, MANY_LEVELS = 100 };

static bc_tally_entry *entry_for(const bc_tally *tally, double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    for (size_t at = ((bits ^ (bits >> 32)) * 0x9E3779B97F4A7C15U) >> 48;; at++) {
        bc_tally_entry *entry = &tally->entries[at & (tally->capacity - 1)];
        if (entry->value == value || !entry->rows) {
            return entry;
        }
    }
}

static void tally_entry(bc_tally *tally, bc_tally_entry more, bc_arena *arena) {
    if (4 * tally->count >= tally->capacity) {
        bc_tally larger = {.capacity = bc_max(32, 4 * tally->capacity)};
        larger.entries = BC_NEW(arena, bc_tally_entry, larger.capacity);
        if (!larger.entries) {
            return;
        }
        bc_tally_join(&larger, tally, arena);
        *tally = larger;
    }
    bc_tally_entry *entry = entry_for(tally, more.value);
    if (entry->rows) {
        entry->rows += more.rows;
    } else if (tally->count <= BC_MAX_LEVELS) {
        *entry = more;
        tally->count++;
    }
}

void bc_tally_add(bc_tally *tally, const double *values, const bc_row_subset *rows,
                  bc_arena *arena) {
    for (size_t i = 0; i < rows->count && tally->count <= BC_MAX_LEVELS; i++) {
        double value = values[i] + 0; /* -0 becomes 0 */
        bc_tally_entry *entry = tally->capacity > 0 ? entry_for(tally, value) : NULL;
        if (entry && entry->rows) {
            entry->rows++;
        } else {
            tally_entry(tally, (bc_tally_entry){value, 1, bc_selected_row(rows, i)}, arena);
        }
    }
}

void bc_tally_join(bc_tally *tally, const bc_tally *later, bc_arena *arena) {
    for (size_t e = 0; e < later->capacity; e++) {
        if (later->entries[e].rows) {
            tally_entry(tally, later->entries[e], arena);
        }
    }
}

const bc_column *bc_text_column(const bc_table_reader *reader, size_t variable) {
    const bc_column *column = reader->variables[variable].sources->column;
    bool computed = reader->design->variables[variable].program;
    return computed || column->type == BC_COLUMN_NUMBER ? NULL : column;
}

const char *bc_level_text(const bc_table_reader *reader, size_t variable, double value,
                          bc_arena *arena) {
    const bc_column *column = bc_text_column(reader, variable);
    if (column) {
        return column->levels[(size_t)value];
    }
    if (reader->design->variables[variable].logical) {
        return value != 0 ? "TRUE" : "FALSE";
    }
    return bc_number_text(arena, value);
}

const char *bc_level_key(bc_case_rule rule, const char *text, bc_arena *arena) {
    return rule == BC_CASE_FOLD ? bc_fold_case(arena, text) : text;
}

bc_status bc_fail_letter_case(const char *column, const char *one, const char *other, int64_t row,
                              bc_error *error) {
    return BC_FAIL_DATA(error, BC_ERR_AMBIGUOUS, "/case", row, column,
                        "In column \"%.100s\", \"%.100s\" and \"%.100s\" differ only in letter "
                        "case. Set `case` to \"fold\" if they are one level, or to \"keep\" if "
                        "they are two.",
                        column, one, other);
}

typedef struct {
    const char *text, *key;
    double number; /* NaN unless it sorts as a number */
    int64_t rows, first_row;
    bool listed;
} level;

typedef struct {
    const bc_variable *variable;
    bool text;
    bc_case_rule rule;
    level *items;
    size_t count;
} level_list;

static int by_key_then_rows(const void *a, const void *b) {
    const level *first = a, *second = b;
    int order = strcmp(first->key, second->key);
    order = order ? order : (first->rows < second->rows) - (first->rows > second->rows);
    return order ? order : strcmp(first->text, second->text);
}

/* Numbers by value, and then text by bytes. */
static int by_natural_order(const void *a, const void *b) {
    const level *first = a, *second = b;
    int order = !!isnan(first->number) - !!isnan(second->number);
    order = order ? order : (first->number > second->number) - (first->number < second->number);
    return order ? order : strcmp(first->text, second->text);
}

/* Levels that differ in letter case become one, under the commonest spelling, or are refused. */
static bc_status merge_cases(level_list *list, bc_arena *scratch, bc_error *error) {
    for (size_t l = 0; l < list->count; l++) {
        list->items[l].key = bc_fold_case(scratch, list->items[l].text);
    }
    BC_TRY(bc_arena_status(scratch, error));
    qsort(list->items, list->count, sizeof(level), by_key_then_rows);
    size_t kept = 1;
    for (size_t l = 1; l < list->count; l++) {
        level *last = &list->items[kept - 1], *next = &list->items[l];
        if (strcmp(last->key, next->key) != 0) {
            list->items[kept++] = *next;
        } else if (list->rule == BC_CASE_FOLD) {
            last->rows += next->rows;
        } else {
            return bc_fail_letter_case(list->variable->sources->column, last->text, next->text,
                                       next->first_row, error);
        }
    }
    list->count = kept;
    return BC_OK;
}

static bc_status put_in_given_order(level_list *list, bc_arena *arena, bc_strings *levels,
                                    bc_strings *warnings, bc_error *error) {
    BC_SCRATCH(scratch);
    const bc_strings *given = &list->variable->order->levels;
    const char *column = list->variable->sources->column, *unused = NULL;
    size_t unused_count = 0;
    for (size_t g = 0; g < given->count; g++) {
        const char *key = bc_level_key(list->rule, given->items[g], &scratch);
        BC_TRY(bc_arena_status(&scratch, error));
        double number = bc_text_number(key);
        level *found = list->items, *end = list->items + list->count;
        while (found < end &&
               !(list->text ? !strcmp(list->rule == BC_CASE_FOLD ? found->key : found->text, key)
                            : found->number == number)) {
            found++;
        }
        if (found == end) {
            unused = unused_count++ ? unused : given->items[g];
        } else if (!found->listed) {
            found->listed = true;
            bc_strings_add(levels, arena, "%s", list->text ? given->items[g] : found->text);
        }
    }
    for (const level *l = list->items; l < list->items + list->count; l++) {
        if (!l->listed) {
            return BC_FAIL_DATA(error, BC_ERR_DATA, "/levels", l->first_row, column,
                                "Column \"%.100s\" has the level \"%.100s\", which `levels` does "
                                "not list. List every level.",
                                column, l->text);
        }
    }
    if (unused) {
        bc_strings_add(warnings, arena,
                       "Dropped %zu of the `levels` of \"%s\", which no used row has, such as "
                       "\"%s\".",
                       unused_count, column, unused);
    }
    return BC_OK;
}

static bc_status check_classes(const bc_model *model, const level_list *list, bc_error *error) {
    const bc_variable *response = list->variable;
    const char *column = response->sources->column;
    const level *rarest = list->items;
    for (const level *l = list->items; l < list->items + list->count; l++) {
        rarest = l->rows <= rarest->rows ? l : rarest;
    }
    if (list->count == 1) {
        return BC_FAIL_DATA(error, BC_ERR_DATA, response->pointer, -1, column,
                            "The response \"%.100s\" is \"%.100s\" in every used row. A %s model "
                            "needs two classes.",
                            response->label, rarest->text, model->family->name);
    }
    if (list->count > 2 && model->family->response == BC_RESPONSE_BINARY) {
        return BC_FAIL_DATA(
            error, BC_ERR_DATA, response->pointer, rarest->first_row, column,
            "A %s response has two values, and \"%.100s\" has %s%zu. The rarest is \"%.100s\". "
            "Correct it, or use softmax for more classes, or binomial for counts of successes.",
            model->family->name, response->label, list->count > BC_MAX_LEVELS ? "over " : "",
            bc_min(list->count, BC_MAX_LEVELS), rarest->text);
    }
    if (list->count > BC_MAX_LEVELS) {
        return BC_FAIL_DATA(error, BC_ERR_LIMIT, response->pointer, -1, column,
                            "The response \"%.100s\" has more than %d classes. For a number, use "
                            "the linear family.",
                            response->label, BC_MAX_LEVELS);
    }
    return BC_OK;
}

/* Each starts with three numbers, as 2011-01-31 and 31/1/2011 do. */
static bool are_dates(const level_list *list) {
    bool dates = true;
    for (size_t l = 0; l < list->count && dates; l++) {
        char digit[2];
        dates = sscanf(list->items[l].text, "%*4[0-9]%*1[-/.]%*2[0-9]%*1[-/.]%1[0-9]", digit) == 1;
    }
    return dates;
}

static bc_status check_predictor(const level_list *list, int64_t rows, bc_arena *arena,
                                 bc_strings *warnings, bc_error *error) {
    const bc_variable *variable = list->variable;
    const char *column = variable->sources->column;
    if (list->count > BC_MAX_LEVELS) {
        return bc_fail_many_levels(column, variable->pointer, error);
    }
    if (!variable->declared && list->count > ID_LEVELS &&
        (2 * (int64_t)list->count > rows || are_dates(list))) {
        return BC_FAIL_DATA(error, BC_ERR_AMBIGUOUS, variable->pointer, -1, column,
                            "\"%.100s\" has %zu levels in %" PRId64 " rows, like an ID or a date. "
                            "Leave it out of the predictors, or list it in `categorical` to give "
                            "each level a parameter.",
                            column, list->count, rows);
    }
    if (!variable->declared && list->count > MANY_LEVELS) {
        bc_strings_add(warnings, arena,
                       "\"%s\" has %zu levels, and each is a parameter. If it is an ID or a date, "
                       "leave it out of the predictors.",
                       column, list->count);
    }
    return BC_OK;
}

bc_status bc_settle_levels(const bc_model *model, const bc_table_reader *reader, size_t variable,
                           const bc_tally *tally, bc_arena *arena, bc_strings *levels,
                           bc_strings *warnings, bc_error *error) {
    BC_SCRATCH(scratch);
    const bc_design *design = reader->design;
    const bc_column *column = bc_text_column(reader, variable);
    level_list list = {&design->variables[variable], column, design->case_rule,
                       .items = BC_NEW(&scratch, level, tally->count)};
    if (!list.items) {
        return BC_FAIL_MEMORY(error);
    }
    for (size_t e = 0; e < tally->capacity; e++) {
        bc_tally_entry entry = tally->entries[e];
        if (entry.rows) {
            const char *text = bc_level_text(reader, variable, entry.value, &scratch);
            double number = entry.value;
            if (column) {
                number = column->type == BC_COLUMN_MIXED ? bc_text_number(text) : NAN;
            }
            list.items[list.count++] = (level){text, text, number, entry.rows, entry.first_row, 0};
        }
    }
    BC_TRY(bc_arena_status(&scratch, error));
    if (column && list.rule != BC_CASE_KEEP && list.count <= BC_MAX_LEVELS) {
        BC_TRY(merge_cases(&list, &scratch, error));
    }
    qsort(list.items, list.count, sizeof(level), by_natural_order);
    BC_TRY((ptrdiff_t)variable == design->response
               ? check_classes(model, &list, error)
               : check_predictor(&list, design->summary.rows, arena, warnings, error));
    if (list.variable->order) {
        BC_TRY(put_in_given_order(&list, arena, levels, warnings, error));
    } else {
        for (size_t l = 0; l < list.count; l++) {
            bc_strings_add(levels, arena, "%s", list.items[l].text);
        }
    }
    return bc_arena_status(arena, error);
}
