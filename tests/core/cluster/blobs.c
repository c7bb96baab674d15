#include "tests/core/cluster/blobs.h"

#include "tests/support/check.h"
#include "tests/support/tables.h"

bc_table blob_table(blob_plan plan, bc_arena *arena) {
    bc_table table = {.rows = (int64_t)plan.rows};
    for (size_t j = 0; j < plan.columns; j++) {
        table_add_column(&table, arena, bc_arena_printf(arena, "x%zu", j + 1));
    }
    bc_random random = bc_random_stream(plan.seed, "blobs", 0);
    for (size_t i = 0; i < plan.rows; i++) {
        size_t k = i % plan.clusters;
        double shared = bc_random_normal(&random);
        for (size_t j = 0; j < plan.columns; j++) {
            double own = bc_random_normal(&random);
            blob_column(&table, j)[i] = plan.gap * k + 0.8 * own + (k % 2 ? 0.6 : -0.6) * shared;
            shared = own;
        }
    }
    return table;
}

double *blob_column(const bc_table *table, size_t j) {
    return (double *)table->columns[j].values;
}

bc_data blob_data(const bc_table *table, bc_arena *arena) {
    bc_model_spec spec = default_spec("points");
    spec.standardize = false;
    spec.weights = strcmp(table->columns[table->column_count - 1].name, "w") == 0 ? "w" : NULL;
    return fit_data(&spec, table, arena);
}

bc_dpmm_settings settings_with(bc_covariance covariance) {
    bc_dpmm_settings settings = bc_dpmm_defaults();
    settings.covariance = covariance;
    return settings;
}

bc_dpmm fit_mixture(const bc_data *data, const bc_dpmm_settings *settings, bc_arena *arena) {
    bc_dpmm fit;
    bc_error error;
    assert_ok(bc_dpmm_fit(data, settings, arena, &fit, &error), error);
    return fit;
}

double last_elbo(const bc_dpmm *fit) {
    return fit->trace[fit->trace_count - 1].value;
}

static bc_status keep_label(void *context, const bc_label *label, bc_error *error) {
    (void)error;
    const row_labels *labels = context;
    assert_true(label->probability > 0 && label->probability <= 1);
    assert_true(isfinite(label->log_density));
    labels->clusters[label->row] = label->cluster;
    labels->log_densities[label->row] = label->log_density;
    return BC_OK;
}

row_labels label_all(const bc_data *data, const bc_mixture *mixture, bc_arena *arena) {
    size_t rows = (size_t)bc_data_span(data);
    row_labels labels = {.clusters = BC_NEW(arena, int64_t, rows),
                         .log_densities = BC_NEW(arena, double, rows)};
    bc_error error;
    assert_ok(bc_list_clusters(data, mixture, arena, &labels.listing, &error), error);
    bc_label_sink sink = {.take = keep_label, .context = &labels};
    assert_ok(bc_label_rows(data, mixture, &labels.listing, &sink, &error), error);
    return labels;
}

double purity(const row_labels *labels, blob_plan plan) {
    size_t agreed = 0;
    for (size_t k = 0; k < plan.clusters; k++) {
        size_t most = 0;
        for (size_t c = 0; c < labels->listing.count; c++) {
            size_t count = 0;
            for (size_t i = k; i < plan.rows; i += plan.clusters) {
                count += labels->clusters[i] == (int64_t)c;
            }
            most = bc_max(most, count);
        }
        agreed += most;
    }
    return (double)agreed / plan.rows;
}
