/* The loo and compare jobs. */
#include "client/display/summary.h"

enum { NAMED_ROWS = 5 };
/* A difference under this many nats is small, whatever its error (Sivula and others 2020). */
static const double small_difference = 4;

static void put_high_rows(bc_buffer *out, const json_t *rows, bool full) {
    size_t count = json_array_size(rows);
    if (count == 0) {
        return;
    }
    client_table table = {.alignment = "rrrr"};
    client_table_add(&table, ".row", "line", "pareto_k", "elpd_loo", NULL);
    for (size_t i = 0; i < (full ? count : bc_min(count, NAMED_ROWS)); i++) {
        const json_t *row = json_array_get(rows, i);
        double k = client_number_at(row, "pareto_k");
        client_table_add(&table, client_decimals(client_number_at(row, "row"), 0).text,
                         client_decimals(client_number_at(row, "line"), 0).text,
                         isnan(k) ? "Inf" : client_decimals(k, 2).text,
                         client_decimals(client_number_at(row, "elpd_loo"), 2).text, NULL);
    }
    client_begin_block(out);
    client_put_paragraph(out, 0, "The rows with the highest k:");
    client_table_finish(&table, out);
}

void client_put_loo(bc_buffer *out, const json_t *spec, const json_t *result, bool full) {
    (void)spec;
    client_put_fit_heading(out, "Leave-one-out cross-validation", result);
    client_table table = {.alignment = "lrl"};
    client_table_add(&table, "elpd_loo",
                     client_decimals(client_number_at(result, "elpd_loo"), 1).text,
                     "the log density of rows left out; higher is better", NULL);
    client_table_add(&table, "se", client_decimals(client_number_at(result, "se"), 1).text,
                     "its standard error", NULL);
    client_table_add(&table, "p_loo", client_decimals(client_number_at(result, "p_loo"), 1).text,
                     "the effective number of parameters", NULL);
    client_table_add(&table, "lpd", client_decimals(client_number_at(result, "lpd"), 1).text,
                     "the log density with no row left out", NULL);
    client_begin_block(out);
    client_table_finish(&table, out);

    const json_t *counts = json_object_get(result, "pareto_k");
    client_begin_block(out);
    client_put_paragraph(
        out, 0, "Rows by Pareto k: %s good (at most %.2f), %s bad, %s very bad (above 1).",
        client_count(client_number_at(counts, "good")).text,
        client_number_at(result, "k_threshold"), client_count(client_number_at(counts, "bad")).text,
        client_count(client_number_at(counts, "very_bad")).text);
    put_high_rows(out, json_object_get(result, "high_k"), full);
}

static void put_ranking_verdict(bc_buffer *out, const json_t *models) {
    size_t close = 0;
    for (size_t i = 1; i < json_array_size(models); i++) {
        const json_t *model = json_array_get(models, i);
        double gap = -client_number_at(model, "elpd_diff");
        close += !(gap > small_difference && gap > 2 * client_number_at(model, "se_diff"));
    }
    client_begin_block(out);
    if (close == 0) {
        client_put_paragraph(out, 0,
                             "Model 1 predicts best, by more than 4 and by more than twice the "
                             "standard error.");
    } else {
        client_put_paragraph(out, 0,
                             "These rows do not tell model 1 from %zu other%s: the difference is "
                             "under 4, or under twice its standard error.",
                             close, client_plural(close));
    }
}

void client_put_comparison(bc_buffer *out, const json_t *spec, const json_t *result, bool full) {
    (void)spec, (void)full;
    static const char *const columns[] = {"elpd_diff", "se_diff", "elpd_loo", "p_loo", "weight"};
    const json_t *models = json_object_get(result, "models");
    client_put_paragraph(
        out, 0, "%zu models by leave-one-out cross-validation on %s rows, best first:",
        json_array_size(models), client_count(client_number_at(result, "rows")).text);
    client_begin_block(out);
    client_table table = {.alignment = "rrrrrrl"};
    client_table_add(&table, "model", columns[0], columns[1], columns[2], columns[3], columns[4],
                     "loo job", NULL);
    for (size_t i = 0; i < json_array_size(models); i++) {
        const json_t *model = json_array_get(models, i);
        client_put_paragraph(out, 3, "%zu. %s", i + 1, client_text_at(model, "label"));
        client_table_add(&table, client_count(i + 1).text, NULL);
        for (size_t c = 0; c < BC_COUNT(columns); c++) {
            int decimals = c + 1 < BC_COUNT(columns) ? 1 : 3;
            client_table_add(
                &table, client_decimals(client_number_at(model, columns[c]), decimals).text, NULL);
        }
        client_table_add(&table, client_text_at(model, "job"), NULL);
    }
    client_begin_block(out);
    client_table_finish(&table, out);
    put_ranking_verdict(out, models);
}
