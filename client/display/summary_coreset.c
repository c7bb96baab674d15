#include "client/display/summary.h"

static const char *verdict_in_words(const char *verdict) {
    static const char *const words[][2] = {
        {"good", "The posterior from these rows is practically the same as from all rows."},
        {"fair", "The posterior from these rows is near the full one, but visibly off."},
        {"poor", "Do not use these rows in place of the table: their posterior is far from the "
                 "full one."},
        {"unverified", "The match to the full posterior cannot be vouched for. The warnings say "
                       "why."}};
    for (size_t i = 0; i < BC_COUNT(words); i++) {
        if (strcmp(verdict, words[i][0]) == 0) {
            return words[i][1];
        }
    }
    return "";
}

static const char *cure_of(const json_t *spec, const json_t *quality) {
    if (!client_says(quality, "verdict", "fair") && !client_says(quality, "verdict", "poor")) {
        return "";
    }
    return client_says(spec, "type", "check") ? " Build a new coreset for this model."
           : client_says(spec, "algorithm", "nnls") ||
                   client_says(spec, "algorithm", "corrected") ||
                   client_says(spec, "algorithm", "auto")
               ? " Build a larger coreset."
               : " Use the default algorithm, nnls, or build a larger coreset.";
}

static client_number divergence(const json_t *quality, const char *key) {
    double kl = client_number_at(quality, key);
    return isnan(kl) ? (client_number){"not finite"} : client_digits(kl, 2);
}

static void put_verdict(bc_buffer *out, const json_t *spec, const json_t *quality) {
    const char *verdict = client_text_at(quality, "verdict");
    client_begin_block(out);
    client_put_paragraph(out, 0, "Verdict: %s. %s%s", verdict, verdict_in_words(verdict),
                         cure_of(spec, quality));
    client_begin_block(out);
    bc_buffer_printf(out,
                     "KL divergence from the full posterior, in nats (good is at most 0.1):\n");
    client_table table = {.alignment = "lr"};
    client_table_add(&table, "  this coreset", divergence(quality, "kl").text, NULL);
    client_table_add(&table, "  a uniform sample of its size",
                     divergence(quality, "uniform_kl").text, NULL);
    client_table_finish(&table, out);
    if (client_says(quality, "check", "nuts")) {
        client_put_paragraph(out, 0, "It was checked against all rows at its own NUTS draws.");
    }
}

static double shift_of(const json_t *parameter) {
    return (client_number_at(parameter, "coreset_mean") - client_number_at(parameter, "mean")) /
           client_number_at(parameter, "sd");
}

static void put_parameters(bc_buffer *out, const json_t *quality, bool full) {
    const json_t *parameters = json_object_get(quality, "parameters");
    size_t count = json_array_size(parameters), shown = client_rows_shown(count, full);
    if (count == 0) {
        return;
    }
    client_table table = {.alignment = "lrrrrr"};
    client_table_add(&table, "", "all rows", "", "coreset", "", "shift", NULL);
    client_table_add(&table, "parameter", "mean", "sd", "mean", "sd", "in sd", NULL);
    const json_t *worst = json_array_get(parameters, 0);
    for (size_t i = 0; i < count; i++) {
        const json_t *p = json_array_get(parameters, i);
        double sd = client_number_at(p, "sd");
        worst = fabs(shift_of(p)) > fabs(shift_of(worst)) ? p : worst;
        if (i < shown) {
            client_table_add(&table, client_text_at(p, "name"),
                             client_to_spread(client_number_at(p, "mean"), sd).text,
                             client_to_spread(sd, sd).text,
                             client_to_spread(client_number_at(p, "coreset_mean"), sd).text,
                             client_to_spread(client_number_at(p, "coreset_sd"), sd).text,
                             client_decimals(shift_of(p), 2).text, NULL);
        }
    }
    client_finish_cut_table(&table, count, full, out);
    if (shown < count) {
        client_put_paragraph(out, 0, "The largest shift of all is %s sd, in %s.",
                             client_decimals(shift_of(worst), 2).text,
                             client_text_at(worst, "name"));
    }
    client_put_paragraph(
        out, 0, "%s",
        client_says(quality, "parameters_from", "draws")
            ? "These figures are from a short NUTS run, as the posterior is not Gaussian."
            : "These figures are from the two Laplace approximations.");
}

static const char *stop_in_words(const json_t *spec, const json_t *result) {
    const json_t *partition = json_object_get(spec, "partition");
    if (client_says(result, "stop_reason", "size")) {
        return client_says(partition, "merge", "refit") &&
                       !client_says(partition, "strategy", "blocks")
                   ? ", since the refit gave the others no weight"
               : client_says(spec, "algorithm", "importance") ? ", since some were drawn twice"
                                                              : "";
    }
    return client_says(result, "stop_reason", "converged")        ? ", since it converged"
           : client_says(result, "stop_reason", "target_kl")      ? ", at the target KL"
           : client_says(result, "stop_reason", "max_iterations") ? ", at --max-iterations"
                                                                  : "";
}

static void put_headline(bc_buffer *out, const json_t *spec, const json_t *result) {
    const char *algorithm = client_text_at(json_object_get(result, "resolved"), "algorithm");
    algorithm = *algorithm ? algorithm : client_text_at(spec, "algorithm"); /* from version 0.1.0 */
    client_put_paragraph(out, 0, "A coreset of %s of %s rows (%s, %s%s, %s).",
                         client_count(client_number_at(result, "size")).text,
                         client_count(client_number_at(result, "rows")).text,
                         client_text_at(json_object_get(spec, "model"), "family"),
                         client_says(spec, "algorithm", "auto") ? "auto chose " : "", algorithm,
                         client_duration(result).text);
    if (client_number_at(result, "size") < client_number_at(spec, "size")) {
        client_put_paragraph(out, 0, "It stopped short of %s rows%s.",
                             client_count(client_number_at(spec, "size")).text,
                             stop_in_words(spec, result));
    }
}

static void put_quality(bc_buffer *out, const json_t *spec, const json_t *result, bool full) {
    const json_t *quality = json_object_get(result, "quality");
    put_verdict(out, spec, quality);
    put_parameters(out, quality, full);
    client_put_modelled_class(out, result);
    client_begin_block(out);
    client_put_paragraph(out, 0,
                         "The verdict is about this model only, and about compression, not fit. "
                         "Before you change the model or its priors, run `bcore-client check` or "
                         "build a new coreset. Do not cross-validate on these rows.");
}

void client_put_coreset(bc_buffer *out, const json_t *spec, const json_t *result, bool full) {
    put_headline(out, spec, result);
    put_quality(out, spec, result, full);
}

void client_put_check(bc_buffer *out, const json_t *spec, const json_t *result, bool full) {
    client_put_paragraph(out, 0, "Coreset %s under the changed %s model, against %s rows.",
                         client_text_at(spec, "coreset"),
                         client_text_at(json_object_get(spec, "model"), "family"),
                         client_count(client_number_at(result, "rows")).text);
    put_quality(out, spec, result, full);
}

void client_put_coreset_in_brief(bc_buffer *out, const json_t *job, const json_t *result) {
    client_begin_block(out);
    put_headline(out, json_object_get(job, "spec"), result);
    put_verdict(out, json_object_get(job, "spec"), json_object_get(result, "quality"));
}
