/* The values that a model cannot take. */
#include "core/model/design/censoring.h"
#include "core/model/design/levels.h"
#include "core/model/design/names.h"
#include "core/model/design/sweep.h"

#include <math.h>
#include <string.h>

typedef struct {
    const bc_table_reader *reader;
    size_t variable;
    const bc_row_subset *rows;
    double *work;
} chunk;

static const double *values_of(const chunk *c) {
    return bc_read_values(c->reader, c->variable, c->rows, c->work);
}

/* Fails at row `index` of the chunk. */
#define FAIL_VALUE(error, c, index, ...)                                                           \
    BC_FAIL_DATA(error, BC_ERR_DATA, (c)->reader->predicting ? "" : variable_of(c)->pointer,       \
                 bc_selected_row((c)->rows, index), variable_of(c)->sources->column, __VA_ARGS__)

static const bc_variable *variable_of(const chunk *c) {
    return &c->reader->design->variables[c->variable];
}

static double source_value(const chunk *c, size_t source, size_t index) {
    int64_t row = bc_selected_row(c->rows, index) - c->reader->table->first_row;
    const bc_bound_source *bound = &c->reader->variables[c->variable].sources[source];
    double value = bound->column->values[row];
    return bound->map && !isnan(value) ? bound->map[(size_t)value] : value;
}

/* Only the response of a new row can be. */
static bool is_missing(const chunk *c, size_t index) {
    bool missing = false;
    for (size_t s = 0; s < variable_of(c)->source_count; s++) {
        missing |= isnan(source_value(c, s, index));
    }
    return missing;
}

static bc_status check_finite(const chunk *c, bc_error *error) {
    const bc_variable *variable = variable_of(c);
    const double *values = values_of(c);
    for (size_t i = 0; i < c->rows->count; i++) {
        if (isfinite(values[i]) || is_missing(c, i)) {
            continue;
        }
        double argument = bc_read_argument(c->reader, c->variable, c->rows, c->work)[i];
        if (variable->transform && variable->factor && isfinite(argument)) {
            return FAIL_VALUE(error, c, i,
                              "%.15g is in no interval of %.200s. Add a break such as -Inf or Inf, "
                              "set include.lowest = TRUE, or leave such rows out with `where`.",
                              argument, variable->label);
        }
        const char *fault = isnan(values[i]) ? "not a number" : "infinite";
        if (variable->source_count != 1 || variable->sources->equals) {
            return FAIL_VALUE(error, c, i,
                              "%.200s is not finite: it is %s in this row. Change the term, or "
                              "correct the row.",
                              variable->label, fault);
        }
        return FAIL_VALUE(error, c, i,
                          "%.200s is not finite: it is %s where \"%.100s\" is %.15g. Change the "
                          "term, or correct the row.",
                          variable->label, fault, variable->sources->column, source_value(c, 0, i));
    }
    return BC_OK;
}

static bc_status check_known_levels(const chunk *c, bc_error *error) {
    const double *levels = bc_read_levels(c->reader, c->variable, c->rows, c->work);
    for (size_t i = 0; i < c->rows->count; i++) {
        if (levels[i] < 0) {
            BC_SCRATCH(scratch);
            const char *text = bc_level_text(c->reader, c->variable, values_of(c)[i], &scratch);
            BC_TRY(bc_arena_status(&scratch, error));
            const bc_strings *known = &variable_of(c)->levels;
            return FAIL_VALUE(error, c, i,
                              "\"%.100s\" has the level \"%.100s\", which the model never saw. The "
                              "nearest is \"%.100s\". Correct the row, or leave it out.",
                              variable_of(c)->label, text,
                              bc_nearest_name(text, known->items, known->count));
        }
    }
    return BC_OK;
}

static bc_status check_counts(const chunk *c, const char *advice, bc_error *error) {
    const bc_column_summary *known = bc_known_summary(c->reader, c->variable);
    if (known && known->whole && known->least >= 0) {
        return BC_OK;
    }
    const double *values = values_of(c);
    for (size_t i = 0; i < c->rows->count; i++) {
        double value = values[i];
        if (value < 0 || (value < 0x1p53 && value != (double)(int64_t)value)) {
            return FAIL_VALUE(error, c, i,
                              "\"%.100s\" is %.15g, which is %s. It must be a count: a whole "
                              "number, at least 0.%s",
                              variable_of(c)->label, value, value < 0 ? "negative" : "a fraction",
                              value < 0 ? "" : advice);
        }
    }
    return BC_OK;
}

static bc_status check_successes(const chunk *response, const chunk *trials, bc_error *error) {
    double most[BC_CHUNK_ROWS];
    bc_rescale(trials->rows->count, values_of(trials), 0, 1, most);
    const double *values = values_of(response);
    for (size_t i = 0; i < response->rows->count; i++) {
        if (values[i] > most[i]) {
            return FAIL_VALUE(error, response, i,
                              "\"%.100s\" has %.15g successes in only %.15g trials. Correct the "
                              "row, or check which column is which.",
                              variable_of(response)->label, values[i], most[i]);
        }
    }
    return BC_OK;
}

static bc_status check_weights(const chunk *c, bc_error *error) {
    const double *values = values_of(c);
    for (size_t i = 0; i < c->rows->count; i++) {
        if (values[i] < 0) {
            return FAIL_VALUE(error, c, i,
                              "The weight in \"%.100s\" is %.15g. A weight is a frequency, so it "
                              "cannot be negative.",
                              variable_of(c)->label, values[i]);
        }
    }
    return BC_OK;
}

static bc_status check_codes(const chunk *c, const double *codes, bc_error *error) {
    const bc_design *design = c->reader->design;
    for (size_t i = 0; i < c->rows->count; i++) {
        if (!isinf(codes[i]) && (codes[i] != BC_INTERVAL_CENSORED || design->upper >= 0)) {
            continue;
        }
        BC_SCRATCH(scratch);
        const char *text = bc_level_text(c->reader, c->variable, values_of(c)[i], &scratch);
        BC_TRY(bc_arena_status(&scratch, error));
        return FAIL_VALUE(
            error, c, i, "\"%.100s\" is \"%.100s\". %s", variable_of(c)->label, text,
            design->events    ? "Censored rows and events are 0 and 1, FALSE and TRUE, or 1 and 2, "
                                "the same way in every table. For other codes, compare them: "
                                "Surv(time, status == \"dead\")."
            : isinf(codes[i]) ? "A code of cens() is \"left\", \"none\", \"right\" or "
                                "\"interval\", or -1, 0, 1 or 2. TRUE is \"right\"."
                              : "An interval needs its upper bound: cens(code, upper).");
    }
    return BC_OK;
}

static bc_status check_intervals(const chunk *c, const double *y, const double *codes,
                                 bc_error *error) {
    const double *upper = values_of(c);
    for (size_t i = 0; i < c->rows->count; i++) {
        bool unscored = c->reader->predicting && is_missing(c, i);
        if (codes[i] == BC_INTERVAL_CENSORED && !isnan(y[i]) && !unscored &&
            !(upper[i] > y[i] && isfinite(upper[i]))) {
            return FAIL_VALUE(error, c, i,
                              "This interval starts at %.15g, and its upper bound \"%.100s\" is "
                              "%s. Correct it, or give the row the code \"%s\".",
                              y[i], variable_of(c)->label,
                              isfinite(upper[i]) ? "not above that" : "missing",
                              isfinite(upper[i]) ? "none" : "right");
        }
    }
    return BC_OK;
}

static bc_status check_starts(const chunk *c, const double *y, bool positive, bc_error *error) {
    const double *start = values_of(c);
    for (size_t i = 0; i < c->rows->count; i++) {
        if (start[i] >= y[i] || (positive && start[i] < 0)) {
            return FAIL_VALUE(error, c, i,
                              "This row starts at %.15g and stops at %.15g. In Surv(start, stop, "
                              "event), it must start before it stops%s. Correct the row, or leave "
                              "it out with `where`.",
                              start[i], y[i], positive ? ", and not before 0" : "");
        }
    }
    return BC_OK;
}

static bc_status fail_range(const bc_family *family, const chunk *c, size_t index, double value,
                            bc_error *error) {
    const char *label = variable_of(c)->label;
    if (family->response == BC_RESPONSE_SHARE) {
        return FAIL_VALUE(
            error, c, index,
            "\"%.100s\" is %.15g, and a beta response is between 0 and 1, and neither. "
            "%s",
            label, value,
            value > 1 && value <= 100
                ? "For percentages, write I(y / 100) ~."
                : "For successes in trials, use the binomial family. Or move the ends "
                  "inwards, as in I(0.005 + 0.99 * y) ~.");
    }
    if (value < 0) {
        return FAIL_VALUE(error, c, index,
                          "\"%.100s\" is %.15g, and a %s response cannot be negative. Correct the "
                          "row, leave it out with `where`, or use the linear or student_t family.",
                          label, value, family->name);
    }
    bool times = c->reader->design->censoring >= 0 || strcmp(family->name, "weibull") == 0;
    return FAIL_VALUE(error, c, index,
                      "\"%.100s\" is 0, and a %s response is above 0. Leave such rows out with "
                      "\"where\": \"%.100s > 0\", or %s.",
                      label, family->name, label,
                      times ? "give them half of the least time that can be recorded"
                            : "model the zeros with hurdle_gamma or hurdle_lognormal");
}

/* An interval of a positive response may start at 0. */
static bc_status check_continuous(const bc_family *family, const chunk *response, bc_error *error) {
    const bc_table_reader *reader = response->reader;
    const bc_design *design = reader->design;
    const bc_row_subset *rows = response->rows;
    bool bounded = family->response != BC_RESPONSE_REAL;
    if (!bounded && design->censoring < 0) {
        return BC_OK;
    }
    double y[BC_CHUNK_ROWS], codes[BC_CHUNK_ROWS] = {BC_UNCENSORED}, *work = response->work;
    bc_rescale(rows->count, values_of(response), 0, 1, y);
    if (design->censoring >= 0) {
        bc_read_censoring(reader, rows, codes, work);
        BC_TRY(check_codes(&(chunk){reader, (size_t)design->censoring, rows, work}, codes, error));
    }
    for (size_t i = 0; i < rows->count && bounded; i++) {
        bool may_be_zero = family->response == BC_RESPONSE_AMOUNT || isnan(codes[i]) ||
                           codes[i] == BC_INTERVAL_CENSORED;
        if (y[i] < 0 || (y[i] == 0 && !may_be_zero) ||
            (y[i] >= 1 && family->response == BC_RESPONSE_SHARE)) {
            return fail_range(family, response, i, y[i], error);
        }
    }
    if (design->upper >= 0 && reader->variables[design->upper].sources) {
        BC_TRY(
            check_intervals(&(chunk){reader, (size_t)design->upper, rows, work}, y, codes, error));
    }
    return design->start >= 0 && reader->variables[design->start].sources
               ? check_starts(&(chunk){reader, (size_t)design->start, rows, work}, y, bounded,
                              error)
               : BC_OK;
}

bc_status bc_check_rows(const bc_family *family, const bc_table_reader *reader,
                        const bc_row_subset *rows, double *work, bc_error *error) {
    const bc_design *design = reader->design;
    for (size_t v = 0; v < design->variable_count; v++) {
        chunk c = {reader, v, rows, work};
        if (reader->variables[v].sources && design->variables[v].program &&
            (ptrdiff_t)v != design->upper && !design->variables[v].filters) {
            BC_TRY(check_finite(&c, error));
        }
        if (reader->variables[v].sources && design->variables[v].factor && reader->predicting &&
            !design->variables[v].grouping && (ptrdiff_t)v != design->censoring) {
            BC_TRY(check_known_levels(&c, error));
        }
    }
    if (reader->weights) {
        BC_TRY(check_weights(&(chunk){reader, (size_t)design->weights, rows, work}, error));
    }
    chunk response = {reader, (size_t)design->response, rows, work};
    chunk trials = {reader, (size_t)design->trials, rows, work};
    bool observed = design->response >= 0 && reader->variables[design->response].sources;
    if (observed && family->response == BC_RESPONSE_COUNT) {
        BC_TRY(check_counts(&response, " For a rate, model the count with an offset.", error));
    }
    if (observed && bc_has_continuous_response(family)) {
        BC_TRY(check_continuous(family, &response, error));
    }
    if (design->trials >= 0) {
        BC_TRY(check_counts(&trials, "", error));
        if (observed) {
            BC_TRY(check_counts(&response, " Give the successes, not their share.", error));
            BC_TRY(check_successes(&response, &trials, error));
        }
    }
    return BC_OK;
}
