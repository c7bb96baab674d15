/* The effects and predictive_check jobs, whose results are lists of summaries. */
#include "client/display/summary.h"

/* A level's text, or a number's in `room`. */
static const char *text_of_value(const json_t *value, client_number *room) {
    if (!json_is_number(value)) {
        return json_is_string(value) ? json_string_value(value) : "NA";
    }
    snprintf(room->text, sizeof room->text, "%.12g", json_number_value(value));
    return room->text;
}

typedef struct {
    const char *list, *last; /* the result's member, and each entry's last column or NULL */
    bool observed;
} listing;

static void put_summaries(bc_buffer *out, const json_t *result, listing what, bool full) {
    const json_t *list = json_object_get(result, what.list), *first = json_array_get(list, 0);
    const char *const keys[][2] = {{"by", client_text_at(result, "by")},
                                   {"name", "statistic"},
                                   {"class", "class"},
                                   {"value", client_text_at(result, "variable")}};
    char alignment[16] = "";
    client_table table = {.alignment = alignment};
    for (size_t k = 0; k < BC_COUNT(keys); k++) {
        if (json_object_get(first, keys[k][0])) {
            alignment[table.cells.count] = 'l';
            client_table_add(&table, keys[k][1], NULL);
        }
    }
    memset(alignment + table.cells.count, 'r', 4 + what.observed + (what.last != NULL));
    client_table_add(&table, what.observed ? "observed" : NULL, NULL);
    client_table_add(&table, what.observed ? "replicated" : "mean", "sd",
                     client_bound_name(result, false).text, client_bound_name(result, true).text,
                     what.last, NULL);
    for (size_t i = 0; i < client_rows_shown(json_array_size(list), full); i++) {
        static const char *const numbers[] = {"observed", "mean", "sd", "lower", "upper"};
        const json_t *entry = json_array_get(list, i);
        for (size_t k = 0; k < BC_COUNT(keys); k++) {
            const json_t *value = json_object_get(entry, keys[k][0]);
            client_table_add(&table, value ? text_of_value(value, &(client_number){0}) : NULL,
                             NULL);
        }
        double sd = client_number_at(entry, "sd");
        for (size_t k = !what.observed; k < BC_COUNT(numbers); k++) {
            client_table_add(&table, client_to_spread(client_number_at(entry, numbers[k]), sd).text,
                             NULL);
        }
        if (what.last) {
            client_table_add(&table, client_decimals(client_number_at(entry, what.last), 3).text,
                             NULL);
        }
    }
    client_finish_cut_table(&table, json_array_size(list), full, out);
}

void client_put_effects(bc_buffer *out, const json_t *spec, const json_t *result, bool full) {
    (void)spec;
    const json_t *resolved = json_object_get(result, "resolved");
    const json_t *first = json_array_get(json_object_get(result, "predictions"), 0);
    const char *variable = client_text_at(result, "variable");
    const char *response = client_text_at(resolved, "response");
    const char *positive = client_text_at(resolved, "positive_class");
    BC_SCRATCH(scratch);
    const char *mean =
        *positive ? bc_arena_printf(&scratch, "chance that %s is \"%s\"", response, positive)
        : json_object_get(first, "class")
            ? bc_arena_printf(&scratch, "chance of each class of %s", response)
            : bc_arena_printf(&scratch, "mean of %s", response);
    if (!mean) {
        out->failed = true;
        return;
    }
    client_put_fit_heading(out, "Average effects", result);
    if (json_object_get(result, "slopes")) {
        client_begin_block(out);
        client_put_paragraph(out, 0, "The change in the %s for each unit of %s:", mean, variable);
        put_summaries(out, result, (listing){"slopes", "p_positive", false}, full);
    }
    client_begin_block(out);
    client_put_paragraph(out, 0, "The %s, with %s set in every row:", mean, variable);
    put_summaries(out, result, (listing){"predictions", NULL, false}, full);
    if (json_array_size(json_object_get(result, "contrasts")) > 0) {
        client_number room;
        const char *reference = text_of_value(json_object_get(first, "value"), &room);
        client_begin_block(out);
        client_put_paragraph(out, 0, "Its difference from %s = %s:", variable, reference);
        put_summaries(out, result, (listing){"contrasts", "p_positive", false}, full);
        const json_t *ratio = json_array_get(json_object_get(result, "ratios"), 0);
        if (!isnan(client_number_at(ratio, "mean"))) {
            client_begin_block(out);
            client_put_paragraph(out, 0, "Its ratio to %s = %s:", variable, reference);
            put_summaries(out, result, (listing){"ratios", NULL, false}, full);
        }
    }
}

static void put_calibration(bc_buffer *out, const json_t *result, bool full) {
    static const char *const shares[] = {"predicted", "observed", "lower", "upper"};
    const json_t *bins = json_object_get(result, "calibration");
    client_table table = {.alignment = "lrrrrr"};
    client_table_add(&table, "class", "rows", shares[0], shares[1],
                     client_bound_name(result, false).text, client_bound_name(result, true).text,
                     NULL);
    for (size_t b = 0; b < client_rows_shown(json_array_size(bins), full); b++) {
        const json_t *bin = json_array_get(bins, b);
        client_table_add(&table, client_text_at(bin, "class"),
                         client_count(client_number_at(bin, "weight")).text, NULL);
        for (size_t k = 0; k < BC_COUNT(shares); k++) {
            client_table_add(&table, client_digits(client_number_at(bin, shares[k]), 3).text, NULL);
        }
    }
    client_begin_block(out);
    client_put_paragraph(out, 0, "Calibration, in bins of the predicted chance:");
    client_finish_cut_table(&table, json_array_size(bins), full, out);
}

void client_put_predictive_check(bc_buffer *out, const json_t *spec, const json_t *result,
                                 bool full) {
    (void)spec;
    client_put_fit_heading(out, "A predictive check", result);
    put_summaries(out, result, (listing){"statistics", "p", true}, full);
    if (json_object_get(result, "calibration")) {
        put_calibration(out, result, full);
    }
    const json_t *findings = json_object_get(result, "findings");
    client_begin_block(out);
    client_put_paragraph(out, 0, "p is the share of replicates above the observed value. %s",
                         json_array_size(findings) ? "The model misses these:"
                                                   : "None of these is clearly missed.");
    for (size_t i = 0; i < json_array_size(findings); i++) {
        client_put_paragraph(out, 2, "- %s", client_text_of(json_array_get(findings, i)));
    }
}
