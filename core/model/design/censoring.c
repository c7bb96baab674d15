#include "core/model/design/censoring.h"

#include "core/model/design/levels.h"
#include "core/model/design/names.h"

#include <math.h>
#include <strings.h>

static double number_of(const char *text, bool events) {
    static const char *const words[] = {"left", "none", "right", "interval"};
    for (size_t w = 0; w < BC_COUNT(words) && !events; w++) {
        if (strcasecmp(text, words[w]) == 0) {
            return BC_LEFT_CENSORED + (double)w;
        }
    }
    double number = isnan(bc_text_truth(text)) ? bc_text_number(text) : bc_text_truth(text);
    return isnan(number) ? INFINITY : number;
}

bc_status bc_match_censoring(bc_table_reader *reader, bc_arena *arena, bc_error *error) {
    const bc_design *design = reader->design;
    if (design->censoring < 0 || !reader->variables[design->censoring].sources) {
        return BC_OK;
    }
    const bc_column *column = bc_text_column(reader, (size_t)design->censoring);
    double *numbers = column ? BC_NEW(arena, double, column->level_count) : NULL;
    for (size_t l = 0; numbers && l < column->level_count; l++) {
        numbers[l] = number_of(column->levels[l], design->events);
    }
    reader->variables[design->censoring].level_of_code = numbers;
    return bc_arena_status(arena, error);
}

/* The least and the greatest number that is a code. */
static void find_range(const bc_design *design, double range[2]) {
    const bc_strings *met = &design->variables[design->censoring].levels;
    bool from_one = false;
    for (size_t l = 0; l < met->count; l++) {
        from_one |= bc_text_number(met->items[l]) == 2;
    }
    range[0] = design->events ? (double)from_one : BC_LEFT_CENSORED;
    range[1] = design->events && met->count > 0 ? range[0] + 1 : BC_INTERVAL_CENSORED;
}

void bc_read_censoring(const bc_table_reader *reader, const bc_row_subset *rows, double *codes,
                       double *work) {
    const bc_design *design = reader->design;
    const bc_bound_variable *bound = &reader->variables[design->censoring];
    if (!bound->sources) {
        bc_rescale(rows->count, NULL, NAN, 1, codes);
        return;
    }
    const double *values = bc_read_values(reader, (size_t)design->censoring, rows, work);
    double range[2];
    find_range(design, range);
    for (size_t i = 0; i < rows->count; i++) {
        double number = values[i];
        if (isnan(number)) {
            codes[i] = NAN;
            continue;
        }
        number = bound->level_of_code ? bound->level_of_code[(size_t)number] : number;
        bool valid = number >= range[0] && number <= range[1] && number == (int)number;
        double code = design->events ? (double)(number == range[0]) : number;
        codes[i] = valid ? code : INFINITY;
    }
}

void bc_settle_censored_rows(const bc_model *model, bc_rows *rows) {
    double *y = bc_rows_column(rows, (size_t)model->response_at);
    double *codes = bc_rows_column(rows, (size_t)model->censoring_at);
    double *upper = model->upper_at < 0 ? NULL : bc_rows_column(rows, (size_t)model->upper_at);
    double *start = model->start_at < 0 ? NULL : bc_rows_column(rows, (size_t)model->start_at);
    bool positive = model->family->response == BC_RESPONSE_POSITIVE;
    for (size_t i = 0; i < rows->count; i++) {
        bool interval = codes[i] == BC_INTERVAL_CENSORED;
        if (!isfinite(codes[i]) || (interval && (!upper || isnan(upper[i]))) ||
            (start && isnan(start[i]))) {
            y[i] = NAN;
            codes[i] = BC_UNCENSORED;
        } else if (interval && positive && y[i] == 0) {
            y[i] = upper[i];
            codes[i] = BC_LEFT_CENSORED;
        }
        if (upper && codes[i] != BC_INTERVAL_CENSORED) {
            upper[i] = y[i];
        }
    }
}
