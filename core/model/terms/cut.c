/* R's cut: a factor whose levels are intervals. Given a count of them, it learns the range. */
#include "core/model/terms/arguments.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { BREAKS = 1, LABELS, INCLUDE_LOWEST, RIGHT, DIGITS };
enum { USUAL_DIGITS = 3, MOST_DIGITS = 17, MOST_INTERVALS = 2000, BREAK_SIZE = 32 };

typedef struct {
    bc_numbers breaks;
    bool right;  /* an interval holds its upper end, and not its lower */
    bool closed; /* the outermost break that would be in none is in its interval */
} intervals;

static bc_status learn(const bc_transform *term, const bc_values *values, bc_arena *arena,
                       bc_numbers *learnt, bc_error *error) {
    (void)term;
    double range[] = {values->least, values->most};
    *learnt = (bc_numbers){BC_COPY(arena, double, range, 2), 2};
    return bc_arena_status(arena, error);
}

/* Equal steps, with each end moved out by a thousandth of the range. */
static bc_status space_breaks(const bc_transform *term, const double *range, bc_arena *arena,
                              bc_numbers *breaks, bc_error *error) {
    size_t count = 0;
    BC_TRY(bc_count_argument(term, BREAKS, 2, MOST_INTERVALS, &count, error));
    *breaks = (bc_numbers){BC_NEW(arena, double, count + 1), count + 1};
    BC_TRY(bc_arena_status(arena, error));
    double span = range[1] - range[0];
    for (size_t k = 0; k < count; k++) {
        volatile double distance = k * (span / count); /* rounded before it is added, as R's is */
        breaks->items[k] = range[0] + distance;
    }
    breaks->items[0] -= span / 1000;
    breaks->items[count] = range[1] + span / 1000;
    return BC_OK;
}

static bc_status read_breaks(const bc_transform *term, const double *range, bc_arena *arena,
                             bc_numbers *breaks, bc_error *error) {
    BC_TRY(bc_numbers_argument(term, BREAKS, arena, breaks, error));
    bool counted = breaks->count == 1;
    if (counted) {
        BC_TRY(space_breaks(term, range, arena, breaks, error));
    }
    if (counted && !(isfinite(range[1] - range[0]) && range[0] < range[1])) {
        return BC_FAIL_AT(error, BC_ERR_DATA, term->call,
                          "The values from %.15g to %.15g cannot be cut into equal steps. Give "
                          "the breaks.",
                          range[0], range[1]);
    }
    if (breaks->count == 0 || bc_distinct_numbers(*breaks).count < breaks->count) {
        return BC_FAIL_AT(error, BC_ERR_EXPRESSION, term->call,
                          "cut() needs breaks that are all different, as in %s.",
                          term->kind->example);
    }
    return BC_OK;
}

/* R pads Inf to the width of -Inf. */
static void write_break(const intervals *cut, size_t k, size_t digits, char *text) {
    double value = cut->breaks.items[k];
    if (isinf(value)) {
        const char *sign = isinf(cut->breaks.items[0]) ? " " : "";
        snprintf(text, BREAK_SIZE, "%sInf", value < 0 ? "-" : sign);
    } else {
        snprintf(text, BREAK_SIZE, "%.*g", (int)bc_min(digits, MOST_DIGITS), value + 0);
    }
}

/* With the fewest digits that tell the breaks apart. */
static bc_strings name_intervals(const intervals *cut, size_t digits, bc_arena *arena) {
    char low[BREAK_SIZE], high[BREAK_SIZE];
    size_t last = cut->breaks.count - 1;
    for (size_t k = 0; k < last && digits < MOST_DIGITS;) {
        write_break(cut, k, digits, low);
        write_break(cut, k + 1, digits, high);
        bool same = strcmp(low, high) == 0;
        digits += same;
        k = same ? 0 : k + 1;
    }
    bc_strings names = {0};
    for (size_t k = 0; k < last; k++) {
        write_break(cut, k, digits, low);
        write_break(cut, k + 1, digits, high);
        bc_strings_add(&names, arena, "%c%s,%s%c",
                       !cut->right || (cut->closed && k == 0) ? '[' : '(', low, high,
                       cut->right || (cut->closed && k + 1 == last) ? ']' : ')');
    }
    return names;
}

static bc_status read_labels(bc_transform *term, size_t count, bc_arena *arena, bc_error *error) {
    const bc_syntax *list = term->arguments[LABELS];
    for (size_t a = 0; a < list->count && bc_syntax_is(list, BC_SYNTAX_CALL, "c"); a++) {
        const bc_syntax *label = list->args[a];
        if (label->kind == BC_SYNTAX_TEXT || label->kind == BC_SYNTAX_NUMBER) {
            bc_strings_add(&term->levels, arena, "%s", label->text);
        }
    }
    const char *repeated;
    BC_TRY(bc_arena_status(arena, error));
    BC_TRY(bc_strings_find_repeat(&term->levels, &repeated, error));
    if (repeated || term->levels.count != count || list->count != count) {
        return BC_FAIL_AT(error, BC_ERR_EXPRESSION, list,
                          "The %zu intervals need as many different `labels`, as in c(\"low\", "
                          "\"high\").",
                          count);
    }
    return BC_OK;
}

static bc_status build(bc_transform *term, bc_numbers range, bc_arena *arena, bc_error *error) {
    intervals cut = {.right = true};
    size_t digits = USUAL_DIGITS;
    if (range.count != 2) {
        return BC_FAIL_LEARNT(error);
    }
    BC_TRY(read_breaks(term, range.items, arena, &cut.breaks, error));
    BC_TRY(bc_flag_argument(term, INCLUDE_LOWEST, &cut.closed, error));
    BC_TRY(bc_flag_argument(term, RIGHT, &cut.right, error));
    BC_TRY(bc_count_argument(term, DIGITS, 1, MOST_DIGITS, &digits, error));
    if (term->arguments[LABELS]) {
        BC_TRY(read_labels(term, cut.breaks.count - 1, arena, error));
    } else {
        term->levels = name_intervals(&cut, digits, arena);
    }
    term->state = BC_COPY(arena, intervals, &cut, 1);
    term->width = 1;
    return bc_arena_status(arena, error);
}

static void evaluate(const bc_transform *term, size_t count, const double *x, double *out) {
    const intervals *cut = term->state;
    bc_numbers breaks = cut->breaks;
    size_t end = cut->right ? 1 : breaks.count;
    for (size_t i = 0; i < count; i++) {
        size_t below = bc_numbers_up_to(breaks, x[i]);
        bool on_break = below > 0 && breaks.items[below - 1] == x[i];
        below -= on_break && cut->right != (cut->closed && below == end);
        out[i] = below > 0 && below < breaks.count ? (double)below - 1 : NAN;
    }
}

const bc_term_kind bc_cut_term = {
    .name = "cut",
    .example = "cut(x, c(-Inf, 18, 65, Inf))",
    .keywords = {"x", "breaks", "labels", "include.lowest", "right", "dig.lab"},
    .positional = 6,
    .shape = BC_GIVES_LEVEL,
    .learn = learn,
    .build = build,
    .evaluate = evaluate};
