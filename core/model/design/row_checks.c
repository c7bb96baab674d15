/* The values that a model cannot take. */
#include "core/model/design/levels.h"
#include "core/model/design/names.h"
#include "core/model/design/sweep.h"

#include <math.h>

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

bc_status bc_check_rows(const bc_family *family, const bc_table_reader *reader,
                        const bc_row_subset *rows, double *work, bc_error *error) {
    const bc_design *design = reader->design;
    for (size_t v = 0; v < design->variable_count; v++) {
        chunk c = {reader, v, rows, work};
        if (reader->variables[v].sources && design->variables[v].program) {
            BC_TRY(check_finite(&c, error));
        }
        if (reader->variables[v].sources && design->variables[v].factor && reader->predicting &&
            !design->variables[v].grouping) {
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
    if (design->trials >= 0) {
        BC_TRY(check_counts(&trials, "", error));
        if (observed) {
            BC_TRY(check_counts(&response, " Give the successes, not their share.", error));
            BC_TRY(check_successes(&response, &trials, error));
        }
    }
    return BC_OK;
}
