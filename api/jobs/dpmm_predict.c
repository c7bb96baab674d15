#include "api/jobs/dpmm_predict.h"

#include "api/jobs/dpmm_labels.h"
#include "api/jobs/dpmm_result.h"
#include "api/plots/plots.h"

#include <inttypes.h>

typedef struct {
    api_dpmm_state fit;
    const bc_binding *binding;
} prediction;

bc_status api_dpmm_predict_prepare(api_job *job, const char *fit, void **state, bc_error *error) {
    prediction *own = *state = BC_NEW(&job->arena, prediction, 1);
    BC_TRY(bc_arena_status(&job->arena, error));
    BC_TRY(api_dpmm_state_load(job, fit, &own->fit, error));
    BC_TRY(bc_model_bind(own->fit.model, &job->dataset->table, BC_BIND_PREDICT, job->runtime,
                         &job->arena, &own->binding, error));
    bc_data data = {.model = own->fit.model, .runtime = job->runtime, .binding = own->binding};
    job->least_memory = job->wanted_memory =
        bc_label_memory(&data, own->fit.mixture.prior.shape, own->fit.mixture.count, false);
    return BC_OK;
}

bc_status api_dpmm_predict_run(api_job *job, void *state, json_t **result, bc_error *error) {
    const prediction *own = state;
    api_dpmm_labels labels = {.fit = &own->fit, .binding = own->binding};
    bc_progress(job->runtime, "predict", 0);
    BC_TRY(api_dpmm_labels_write(job, "predictions.csv", &labels, error));
    BC_TRY(api_plot_clusters(job, &own->fit, own->binding, error));
    int64_t rows = job->dataset->table.rows;
    if (labels.labelled < rows) {
        bc_strings_add(&job->warnings, &job->arena,
                       "%" PRId64 " of %" PRId64
                       " rows miss a value, and their predictions are NA.",
                       rows - labels.labelled, rows);
    }
    json_t *metrics = json_pack("{s:I}", "rows", (json_int_t)labels.labelled);
    api_set(&metrics, "log_loss", api_number(-labels.log_density / labels.labelled));
    *result = json_pack("{s:I}", "rows", (json_int_t)labels.labelled);
    api_set(result, "metrics", metrics);
    api_set(result, "resolved", api_dpmm_resolved(&own->fit));
    return api_built(*result, error);
}
