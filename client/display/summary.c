#include "client/display/summary.h"

#include "client/display/advice.h"
#include "client/display/listing.h"

#include <string.h>

enum { LONG_TABLE = 60, CUT_TABLE = 40 };

void client_begin_block(bc_buffer *out) {
    if (out->size > 0) {
        bc_buffer_printf(out, "\n");
    }
}

size_t client_rows_shown(size_t count, bool full) {
    return full || count <= LONG_TABLE ? count : CUT_TABLE;
}

void client_finish_cut_table(client_table *table, size_t count, bool full, bc_buffer *out) {
    client_begin_block(out);
    client_table_finish(table, out);
    size_t hidden = count - client_rows_shown(count, full);
    if (hidden > 0) {
        bc_buffer_printf(out, "... and %s more, which --full shows.\n", client_count(hidden).text);
    }
}

void client_put_modelled_class(bc_buffer *out, const json_t *result) {
    const json_t *resolved = json_object_get(result, "resolved");
    const json_t *classes = json_object_get(resolved, "classes");
    const char *positive = client_text_at(resolved, "positive_class");
    const char *link = client_text_at(resolved, "link"),
               *response = client_text_at(resolved, "response");
    const char *scale = strcmp(link, "probit") == 0    ? "probits"
                        : strcmp(link, "cloglog") == 0 ? "complementary log-logs"
                                                       : "log odds";
    const char *first = client_text_of(json_array_get(classes, 0));
    if (json_array_size(classes) == 0) {
        return;
    }
    client_begin_block(out);
    if (strcmp(client_text_at(resolved, "family"), "ordinal") == 0) {
        client_put_paragraph(
            out, 0,
            "The coefficients are in %s. A positive one moves %s from \"%s\" towards \"%s\".",
            scale, response, first,
            client_text_of(json_array_get(classes, json_array_size(classes) - 1)));
        return;
    }
    client_put_paragraph(out, 0, "The coefficients are %s of %s being %s%s%s, against \"%s\".",
                         scale, response, *positive ? "\"" : "each class", positive,
                         *positive ? "\"" : "", first);
}

client_number client_duration(const json_t *result) {
    double seconds = client_number_at(json_object_get(result, "timings"), "total");
    client_number duration;
    snprintf(duration.text, sizeof duration.text, "%.30s s",
             client_decimals(seconds, seconds < 10 ? 2 : 0).text);
    return duration;
}

void client_put_fit_heading(bc_buffer *out, const char *what, const json_t *result) {
    double rows = client_number_at(result, "rows");
    double draws = client_number_at(json_object_get(result, "resolved"), "draws");
    client_put_paragraph(out, 0, "%s on %s row%s and %s draws, in %s.", what,
                         client_count(rows).text, client_plural(rows), client_count(draws).text,
                         client_duration(result).text);
    client_put_paragraph(out, 2, "Model: %s", client_text_at(result, "label"));
}

client_number client_bound_name(const json_t *result, bool upper) {
    double interval = client_number_at(result, "interval");
    double reach = 50 * (isnan(interval) ? 0.9 : interval);
    client_number name;
    snprintf(name.text, sizeof name.text, "%.6g%%", upper ? 50 + reach : 50 - reach);
    return name;
}

void client_put_warnings(bc_buffer *out, const json_t *owner, const client_command *command) {
    static const char from_fit[] = "From the fit: "; /* whose advice is about its own options */
    const json_t *warnings = json_object_get(owner, "warnings");
    if (json_array_size(warnings) > 0) {
        client_begin_block(out);
    }
    for (size_t i = 0; i < json_array_size(warnings); i++) {
        BC_SCRATCH_BUFFER(text);
        const char *warning = client_text_of(json_array_get(warnings, i));
        bool of_fit = strncmp(warning, from_fit, strlen(from_fit)) == 0;
        client_put_with_flags(&text, of_fit ? client_command_named("posterior") : command, warning);
        client_put_paragraph(out, 2, "Warning: %s", text.bytes ? text.bytes : "");
        out->failed |= text.failed;
    }
}

static void put_predictions(bc_buffer *out, const json_t *spec, const json_t *result, bool full) {
    (void)full;
    static const char *const meanings[][2] = {
        {"accuracy", "the share of rows in the likeliest class"},
        {"rmse", "the root mean squared error"},
        {"log_loss", "the mean negative log density, in nats"}};
    double rows = client_number_at(result, "rows");
    const char *response = client_text_at(json_object_get(result, "resolved"), "response");
    client_put_paragraph(out, 0, "Predicted %s%s%s row%s from job %s, in %s.", response,
                         *response ? " for " : "", client_count(rows).text, client_plural(rows),
                         client_text_at(spec, "fit"), client_duration(result).text);
    const json_t *metrics = json_object_get(result, "metrics");
    client_table table = {.alignment = "lrl"};
    for (size_t i = 0; i < BC_COUNT(meanings); i++) {
        double value = client_number_at(metrics, meanings[i][0]);
        if (json_object_get(metrics, meanings[i][0])) {
            client_table_add(&table, meanings[i][0], client_digits(value, 4).text, meanings[i][1],
                             NULL);
        }
    }
    if (table.cells.count > 0) {
        client_begin_block(out);
    }
    client_table_finish(&table, out);
}

static void put_unknown_type(bc_buffer *out, const json_t *spec, const json_t *result, bool full) {
    (void)spec, (void)full;
    client_put_members(out, result);
}

void client_put_result(bc_buffer *out, const json_t *job, const json_t *result, bool full) {
    static const struct {
        const char *type;
        client_summary *put;
    } summaries[] = {{"coreset", client_put_coreset},
                     {"check", client_put_check},
                     {"posterior", client_put_posterior},
                     {"dpmm", client_put_clusters},
                     {"predict", put_predictions},
                     {"loo", client_put_loo},
                     {"compare", client_put_comparison},
                     {"effects", client_put_effects},
                     {"predictive_check", client_put_predictive_check}};
    client_summary *put = put_unknown_type;
    for (size_t i = 0; i < BC_COUNT(summaries); i++) {
        put = client_says(job, "type", summaries[i].type) ? summaries[i].put : put;
    }
    client_begin_block(out);
    put(out, json_object_get(job, "spec"), result, full);
    client_put_warnings(out, result, client_command_named(client_text_at(job, "type")));
}

void client_put_job_ids(bc_buffer *out, const json_t *job, const json_t *result) {
    const char *coreset = client_text_at(json_object_get(job, "spec"), "coreset");
    const char *fit = client_text_at(result, "fit");
    client_begin_block(out);
    client_put_paragraph(out, 0, "Job:   %s%s%s", client_text_at(job, "id"),
                         *coreset ? ", of coreset "
                         : *fit   ? ", of fit "
                                  : "",
                         *coreset ? coreset : fit);
    const json_t *files = json_object_get(result, "files");
    BC_SCRATCH_BUFFER(names);
    for (size_t i = 0; i < json_array_size(files); i++) {
        bc_buffer_printf(&names, " %s", client_text_of(json_array_get(files, i)));
    }
    if (names.bytes) {
        client_put_paragraph(out, 7, "Files:%s", names.bytes);
    }
    out->failed |= names.failed;
}
