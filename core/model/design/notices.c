#include "core/model/design/notices.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unicase.h>
#include <unictype.h>
#include <unistr.h>

enum { FEWEST_INDEXED_ROWS = 5, MOST_COLLATED_LEVELS = 2000 };

/* It stands for "." or for the default of `predictors` or `columns`. */
static bool is_default(const bc_variable *variable) {
    const bc_syntax *name = variable->syntax;
    return name ? name->kind == BC_SYNTAX_NAME && !name->source && !name->quoted
                : strcmp(variable->pointer, "/columns") == 0;
}

static bool is_among(const char *name, const char *const *names) {
    while (*names && strcasecmp(name, *names) != 0) {
        names++;
    }
    return *names;
}

/* Row numbers have gaps once a table has been filtered, so then the name has to tell. */
static bool numbers_rows(const bc_column *column, int64_t rows) {
    static const char *const certain[] = {"rownames",     "rowname", "row.names", "row_names",
                                          "row_number",   "rowid",   "row_id",    "...1",
                                          "Unnamed: 0.1", NULL};
    static const char *const likely[] = {"id", "index", "idx", "row", "obs", "no", "level_0", NULL};
    if (is_among(column->name, certain)) {
        return true;
    }
    const double *values = column->values;
    bool named = is_among(column->name, likely) || strcmp(column->name, "X") == 0;
    bool running = column->type == BC_COLUMN_NUMBER && rows >= FEWEST_INDEXED_ROWS &&
                   (named || values[0] == 0 || values[0] == 1);
    for (int64_t i = 1; i < rows && running; i++) {
        double step = values[i] - values[i - 1];
        running = named ? step >= 1 && step == floor(step) : step == 1;
    }
    return running;
}

static void notice_row_names(const char *column, bc_arena *arena, bc_strings *warnings) {
    bc_strings_add(warnings, arena,
                   "\"%s\" looks like row names or a running index, and is in the model only by "
                   "default. To leave it out, name the columns that you mean.",
                   column);
}

void bc_notice_columns(const bc_table_reader *reader, bc_arena *arena, bc_strings *warnings) {
    const bc_table *table = reader->table;
    for (size_t c = 0; c < table->column_count; c++) {
        if (!reader->used[c] && strcmp(table->columns[c].name, BC_CORESET_WEIGHTS) == 0) {
            bc_strings_add(warnings, arena,
                           "The column \"%s\" is not used. If this table is a coreset, set "
                           "`weights` to \"%s\": without them its rows do not stand for the data.",
                           BC_CORESET_WEIGHTS, BC_CORESET_WEIGHTS);
        }
    }
    for (size_t v = 0; v < reader->design->variable_count; v++) {
        const bc_variable *variable = &reader->design->variables[v];
        if (is_default(variable) && !variable->factor &&
            numbers_rows(reader->variables[v].sources->column, table->rows)) {
            notice_row_names(variable->label, arena, warnings);
        }
    }
}

bool bc_is_numeric_date(const char *text) {
    char digit[2];
    return sscanf(text, "%*4[0-9]%*1[-/.]%*2[0-9]%*1[-/.]%1[0-9]", digit) == 1;
}

/* As 31JAN2011, Jan-11 or January 31, 2011: a month's name beside digits. */
static bool names_month(const char *text) {
    static const char *const months[] = {"january",   "february", "march",    "april",
                                         "may",       "june",     "july",     "august",
                                         "september", "october",  "november", "december"};
    const char *word = text + strspn(text, "0123456789 -/.");
    size_t length = strcspn(word, "0123456789 -/.,");
    bool found = false;
    for (size_t m = 0; m < BC_COUNT(months) && length >= 3; m++) {
        found |= strncasecmp(word, months[m], length) == 0;
    }
    return found && strpbrk(text, "0123456789");
}

static bool is_date(const char *text) {
    char rest[3];
    bool year_and_month = strlen(text) == 7 && strspn(text, "0123456789") == 4 &&
                          sscanf(text + 4, "%*1[-/M]%2[0-9]", rest) == 1 && strcmp(rest, "12") <= 0;
    bool month_and_year = strlen(text) == 7 && strspn(text, "0123456789") == 2 && text[2] == '/' &&
                          strspn(text + 3, "0123456789") == 4;
    return year_and_month || month_and_year || bc_is_numeric_date(text) || names_month(text);
}

/* Orders by bytes as Unicode collation does at its first level: without case or accents, and with
 * punctuation before digits and letters. */
static const char *collation_key(const char *text, bc_arena *arena) {
    size_t size = 0;
    uint8_t *folded =
        u8_casefold((const uint8_t *)text, strlen(text) + 1, NULL, UNINORM_NFD, NULL, &size);
    char *key = folded ? BC_NEW(arena, char, 2 * size) : NULL, *end = key;
    ucs4_t character;
    for (const uint8_t *at = folded, *next; key && (next = u8_next(&character, at)); at = next) {
        if (!uc_combining_class(character)) {
            *end++ = uc_is_alnum(character) ? 'b' : 'a';
            end = mempcpy(end, at, (size_t)(next - at));
        }
    }
    free(folded);
    arena->failed |= !key;
    return key;
}

/* Only the reference level decides a predictor's coefficients. Every class of a response counts. */
static void notice_order(const bc_variable *variable, bool response, const bc_strings *levels,
                         bc_arena *arena, bc_strings *warnings) {
    BC_SCRATCH(scratch);
    size_t earlier = 0;
    const char *earlier_key = collation_key(levels->items[0], &scratch);
    for (size_t l = 1; l < levels->count; l++) {
        const char *key = collation_key(levels->items[l], &scratch);
        if (scratch.failed) {
            arena->failed = true;
            return;
        }
        if (strcmp(key, earlier_key) < 0) {
            bc_strings_add(warnings, arena,
                           "In \"%s\", \"%s\" comes before \"%s\", and R would order these levels "
                           "the other way. The %s is \"%s\". Set `levels` to choose the order.",
                           variable->label, levels->items[earlier], levels->items[l],
                           response && levels->count == 2 ? "positive class" : "reference level",
                           levels->items[response && levels->count == 2]);
            return;
        }
        earlier = response ? l : earlier;
        earlier_key = response ? key : earlier_key;
    }
}

void bc_notice_levels(const bc_design *design, size_t index, const bc_strings *levels,
                      bc_arena *arena, bc_strings *warnings) {
    const bc_variable *variable = &design->variables[index];
    bool response = (ptrdiff_t)index == design->response;
    bool dates = !response && !variable->declared && levels->count > 1;
    for (size_t l = 0; l < levels->count && dates; l++) {
        dates = is_date(levels->items[l]);
    }
    if (dates) {
        bc_strings_add(warnings, arena,
                       "\"%s\" holds dates, and is a factor with a level for each of the %zu. For "
                       "a trend, give them as numbers, such as days. If you mean a factor, list "
                       "it in `categorical`.",
                       variable->label, levels->count);
    } else if (is_default(variable) && !variable->declared && levels->count > 2 &&
               (int64_t)levels->count == design->summary.rows) {
        notice_row_names(variable->label, arena, warnings);
    } else if (levels->count <= MOST_COLLATED_LEVELS && !variable->reference) {
        notice_order(variable, response, levels, arena, warnings);
    }
}
