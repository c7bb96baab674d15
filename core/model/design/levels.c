#include "core/model/design/levels.h"

#include "core/model/design/names.h"
#include "core/model/design/notices.h"
#include "core/model/families/distribution.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Text that the user did not call categorical is suspect past these counts of levels. */
enum { ID_LEVELS = 50, MANY_LEVELS = 100 };
/* A response with more classes than this is a number or an ID. */
enum { MOST_CLASSES = 1000 };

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
    if (reader->design->variables[variable].transform) {
        return reader->design->variables[variable].transform->levels.items[(size_t)value];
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
    const char *text, *key; /* it sorts by its key */
    double number;          /* its value or its declared place, or NaN if it sorts as text */
    int64_t rows, first_row;
    bool listed;
} level;

typedef struct {
    const bc_variable *variable;
    const bc_column *text; /* NULL if the levels are numbers */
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

/* Numbers by value, and then keys by bytes. */
static int by_natural_order(const void *a, const void *b) {
    const level *first = a, *second = b;
    int order = !!isnan(first->number) - !!isnan(second->number);
    order = order ? order : (first->number > second->number) - (first->number < second->number);
    return order ? order : strcmp(first->key, second->key);
}

/* Levels that differ in letter case become one, under the commonest spelling, or are refused.
 * Where spelling would otherwise pick the event or the reference, the keys stay folded. */
static bc_status merge_cases(level_list *list, bool response, bc_arena *scratch, bc_error *error) {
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
    bool folded = list->rule == BC_CASE_FOLD && (response || kept < list->count);
    list->count = kept;
    for (size_t l = 0; l < kept && !folded; l++) {
        list->items[l].key = list->items[l].text;
    }
    return BC_OK;
}

static int by_key(const void *a, const void *b) {
    return strcmp(((const level *)a)->key, ((const level *)b)->key);
}

/* A level of numbers has the text of its value, however that was written. */
static const char *key_in(const level_list *list, const char *text, bc_arena *arena) {
    double number = list->text ? NAN : bc_text_number(text);
    return isnan(number) ? bc_level_key(list->text ? list->rule : BC_CASE_KEEP, text, arena)
                         : bc_number_text(arena, number);
}

static bc_status put_in_given_order(level_list *list, bool keep_unused, bc_arena *arena,
                                    bc_strings *levels, bc_strings *warnings, bc_error *error) {
    BC_SCRATCH(scratch);
    const bc_strings *given = &list->variable->order->levels;
    const char *column = list->variable->sources->column, *unused = NULL;
    size_t unused_count = 0;
    for (level *l = list->items; l < list->items + list->count; l++) {
        l->key = key_in(list, l->text, &scratch);
    }
    BC_TRY(bc_arena_status(&scratch, error));
    qsort(list->items, list->count, sizeof(level), by_key);
    for (size_t g = 0; g < given->count; g++) {
        level wanted = {.key = key_in(list, given->items[g], &scratch)};
        BC_TRY(bc_arena_status(&scratch, error));
        level *found = bsearch(&wanted, list->items, list->count, sizeof(level), by_key);
        if (!found && keep_unused) {
            bc_strings_add(levels, arena, "%s", list->text ? given->items[g] : wanted.key);
        } else if (!found) {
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

/* The class that a response with a single one lacks, if an order or custom tells it, or NULL. */
static const char *absent_class(const level_list *list, bool *is_event, bc_arena *scratch) {
    static const char *const pairs[][2] = {{"0", "1"},        {"FALSE", "TRUE"}, {"False", "True"},
                                           {"false", "true"}, {"no", "yes"},     {"No", "Yes"},
                                           {"NO", "YES"}};
    const bc_level_order *order = list->variable->order;
    const bc_column *column = list->text;
    if (!order && column && column->places && column->level_count == 2) {
        *is_event = list->items->number == 0;
        return column->levels[column->places[1] == *is_event];
    }
    const char *present = key_in(list, list->items->text, scratch);
    for (size_t p = 0; p < (order ? order->levels.count == 2 : BC_COUNT(pairs)); p++) {
        const char *const *pair = order ? order->levels.items : pairs[p];
        for (size_t side = 0; side < 2; side++) {
            const char *key = key_in(list, pair[side], scratch);
            if (!scratch->failed && strcmp(key, present) == 0) {
                *is_event = side == 0;
                return pair[1 - side];
            }
        }
    }
    return NULL;
}

/* A binary response with no events, or with nothing else, still has two classes. */
static void complete_classes(level_list *list, bc_arena *scratch, bc_arena *arena,
                             bc_strings *warnings) {
    bool is_event;
    const char *absent = absent_class(list, &is_event, scratch);
    if (absent) {
        bc_strings_add(warnings, arena,
                       "The response \"%s\" is never \"%s\", so only the prior says how rare that "
                       "is.",
                       list->variable->label, absent);
        list->items[!is_event] = list->items[0];
        list->items[is_event] = (level){absent, absent, .first_row = -1};
        list->count = 2;
    }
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
            model->family->name, response->label, list->count > MOST_CLASSES ? "over " : "",
            bc_min(list->count, MOST_CLASSES), rarest->text);
    }
    if (list->count > MOST_CLASSES) {
        return BC_FAIL_DATA(error, BC_ERR_LIMIT, response->pointer, -1, column,
                            "The response \"%.100s\" has more than %d classes. For a number, use "
                            "the linear family.",
                            response->label, MOST_CLASSES);
    }
    return BC_OK;
}

/* A declared level keeps its threshold even if no row has it. */
static bc_status settle_ordered(level_list *list, bc_arena *arena, bc_strings *levels,
                                bc_strings *warnings, bc_error *error) {
    BC_SCRATCH(scratch);
    const bc_variable *response = list->variable;
    const bc_column *column = list->text;
    bc_variable declared = *response;
    bc_level_order of_upload = {0};
    if (!response->order && column && column->places) {
        level *all = BC_NEW(&scratch, level, column->level_count);
        BC_TRY(bc_arena_status(&scratch, error));
        for (size_t l = 0; l < column->level_count; l++) {
            all[l] = (level){column->levels[l], column->levels[l], .number = column->places[l]};
        }
        qsort(all, column->level_count, sizeof(level), by_natural_order);
        for (size_t l = 0; l < column->level_count; l++) {
            bc_strings_add(&of_upload.levels, &scratch, "%s", all[l].text);
        }
        BC_TRY(bc_arena_status(&scratch, error));
        declared.order = &of_upload;
    }
    const level *last = &list->items[list->count - 1];
    if (declared.order) {
        level_list ordered = *list;
        ordered.variable = &declared;
        BC_TRY(put_in_given_order(&ordered, true, arena, levels, warnings, error));
    } else if (isnan(last->number) && list->count > 2) {
        return BC_FAIL_DATA(
            error, BC_ERR_AMBIGUOUS, "/levels", -1, response->sources->column,
            "The classes of \"%.100s\" are text, such as \"%.100s\", so their order "
            "is not known. List them in `levels`, from lowest to highest.",
            response->label, last->text);
    }
    for (size_t l = 0; l < list->count && !declared.order; l++) {
        bc_strings_add(levels, arena, "%s", list->items[l].text);
    }
    if (levels->count > BC_MOST_ORDERED_CLASSES) {
        return BC_FAIL_DATA(
            error, BC_ERR_LIMIT, response->pointer, -1, response->sources->column,
            "The response \"%.100s\" has %zu classes, and an ordinal model may have "
            "%d. Merge some, or use a family for numbers.",
            response->label, levels->count, BC_MOST_ORDERED_CLASSES);
    }
    if (levels->count > list->count) {
        bc_strings_add(warnings, arena,
                       "No used row has %zu of the declared levels of \"%s\". Each keeps its "
                       "threshold, and only the prior says how rare it is.",
                       levels->count - list->count, response->label);
    }
    return bc_arena_status(arena, error);
}

/* As in R, events are 1 and 2 if any is 2. `list` has nothing but 0, 1 and 2, or FALSE and TRUE. */
static bc_status check_events(const level_list *list, const bc_column *column, bc_arena *arena,
                              bc_strings *warnings, bc_error *error) {
    const bc_variable *event = list->variable;
    const level *zero = NULL, *two = NULL;
    for (const level *l = list->items; l < list->items + list->count; l++) {
        zero = bc_text_number(l->text) == 0 || bc_text_truth(l->text) == 0 ? l : zero;
        two = bc_text_number(l->text) == 2 ? l : two;
    }
    if (zero && two) {
        return BC_FAIL_DATA(error, BC_ERR_DATA, event->pointer,
                            (zero->rows < two->rows ? zero : two)->first_row, column->name,
                            "\"%.100s\" has both 0 and 2. Censored rows and events are 0 and 1, or "
                            "1 and 2. Say which is the event, as in Surv(time, %.100s == 2).",
                            event->label, event->label);
    }
    bool only_ones = !zero && !two;
    if (only_ones && !event->program && column->summary && column->summary->most == 2) {
        return BC_FAIL_DATA(error, BC_ERR_AMBIGUOUS, event->pointer, -1, column->name,
                            "\"%.100s\" is 1 in every used row and 2 in others, so 1 may mean "
                            "censored. Say which is the event, as in Surv(time, %.100s == 2).",
                            event->label, event->label);
    }
    if (zero && list->count == 1) {
        bc_strings_add(warnings, arena,
                       "\"%s\" has no event in any used row, so only the prior says how long the "
                       "times are.",
                       event->label);
    }
    return bc_arena_status(arena, error);
}

static bool are_dates(const level_list *list) {
    bool dates = true;
    for (size_t l = 0; l < list->count && dates; l++) {
        dates = bc_is_numeric_date(list->items[l].text);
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

/* `list` is in its natural order, so texts of one number are neighbours. */
static void notice_numerals(const level_list *list, bc_arena *arena, bc_strings *warnings) {
    for (const level *l = list->items + 1; l < list->items + list->count; l++) {
        if (l->number == l[-1].number) {
            bc_strings_add(warnings, arena,
                           "In \"%s\", \"%s\" and \"%s\" read as one number, so the levels are the "
                           "texts. If they are one level, write them the same way.",
                           list->variable->sources->column, l[-1].text, l->text);
            return;
        }
    }
}

static level level_of(const bc_table_reader *reader, size_t variable, bc_tally_entry entry,
                      bc_arena *scratch) {
    const bc_column *column = bc_text_column(reader, variable);
    const char *text = bc_level_text(reader, variable, entry.value, scratch);
    double number = entry.value;
    if (column && column->places) {
        number = column->places[(size_t)entry.value];
    } else if (column) {
        number = column->type == BC_COLUMN_CATEGORY ? NAN : bc_text_number(text);
    }
    return (level){text, text, number, entry.rows, entry.first_row, false};
}

bc_status bc_settle_levels(const bc_model *model, const bc_table_reader *reader, size_t variable,
                           const bc_tally *tally, bc_arena *arena, bc_strings *levels,
                           bc_strings *warnings, bc_error *error) {
    BC_SCRATCH(scratch);
    const bc_design *design = reader->design;
    const bc_column *column = bc_text_column(reader, variable);
    bool response = (ptrdiff_t)variable == design->response;
    bool numerals = column && column->type == BC_COLUMN_NUMERALS;
    level_list list = {&design->variables[variable], column, design->case_rule,
                       .items = BC_NEW(&scratch, level, tally->count + 1)};
    if (!list.items) {
        return BC_FAIL_MEMORY(error);
    }
    for (size_t e = 0; e < tally->capacity; e++) {
        if (tally->entries[e].rows) {
            list.items[list.count++] = level_of(reader, variable, tally->entries[e], &scratch);
        }
    }
    BC_TRY(bc_arena_status(&scratch, error));
    bool codes = (ptrdiff_t)variable == design->censoring;
    if (column && !numerals && !codes && list.rule != BC_CASE_KEEP) {
        BC_TRY(merge_cases(&list, response, &scratch, error));
    }
    qsort(list.items, list.count, sizeof(level), by_natural_order);
    if (numerals) {
        notice_numerals(&list, arena, warnings);
    }
    if (response && list.count == 1 && model->family->response == BC_RESPONSE_BINARY) {
        complete_classes(&list, &scratch, arena, warnings);
        BC_TRY(bc_arena_status(&scratch, error));
    }
    BC_TRY(response ? check_classes(model, &list, error)
                    : check_predictor(&list, design->summary.rows, arena, warnings, error));
    if (response && model->family->distribution->thresholds) {
        return settle_ordered(&list, arena, levels, warnings, error);
    }
    if (codes && design->events) {
        BC_TRY(check_events(&list, reader->variables[variable].sources->column, arena, warnings,
                            error));
    }
    if (list.variable->order && !codes) {
        BC_TRY(put_in_given_order(&list, false, arena, levels, warnings, error));
        return bc_arena_status(arena, error);
    }
    for (size_t l = 0; l < list.count; l++) {
        bc_strings_add(levels, arena, "%s", list.items[l].text);
    }
    BC_TRY(bc_arena_status(arena, error));
    if (column && !numerals && !column->places && !codes && !list.variable->grouping) {
        bc_notice_levels(design, variable, levels, arena, warnings);
    }
    return bc_arena_status(arena, error);
}

/* By its text, or else by its number, or else in any letter case where only one fits. */
static ptrdiff_t find_level(const bc_strings *levels, const char *text, bc_arena *scratch) {
    ptrdiff_t found = bc_strings_find(levels, text);
    const char *wanted = bc_fold_case(scratch, text);
    size_t alike = 0, last = 0;
    for (size_t l = 0; l < levels->count && found < 0; l++) {
        const char *folded = bc_fold_case(scratch, levels->items[l]);
        if (!scratch->failed && (strcmp(folded, wanted) == 0 ||
                                 bc_text_number(text) == bc_text_number(levels->items[l]))) {
            alike++;
            last = l;
        }
    }
    return alike == 1 ? (ptrdiff_t)last : found;
}

bc_status bc_put_reference_first(const bc_model *model, size_t variable, bc_strings *levels,
                                 bc_error *error) {
    BC_SCRATCH(scratch);
    const bc_variable *factor = &model->design->variables[variable];
    if ((ptrdiff_t)variable == model->design->response && model->family->distribution->thresholds) {
        return BC_FAIL_FIELD(error, BC_ERR_UNSUPPORTED, "/reference",
                             "An ordinal response has no reference level. Order it with `levels`.");
    }
    ptrdiff_t found = find_level(levels, factor->reference, &scratch);
    BC_TRY(bc_arena_status(&scratch, error));
    if (found < 0) {
        return BC_FAIL_DATA(
            error, BC_ERR_DATA, "/reference", -1, factor->sources->column,
            "\"%.100s\" is never \"%.100s\" in the used rows, so that cannot be its "
            "reference level. The nearest is \"%.100s\".",
            factor->label, factor->reference,
            bc_nearest_name(factor->reference, levels->items, levels->count));
    }
    const char *first = levels->items[found];
    memmove((void *)(levels->items + 1), (void *)levels->items, (size_t)found * sizeof first);
    levels->items[0] = first;
    return BC_OK;
}
