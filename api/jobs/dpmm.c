/* The dpmm job: a Dirichlet-process mixture. */
#include "api/files.h"
#include "api/jobs/dpmm_labels.h"
#include "api/jobs/dpmm_request.h"
#include "api/jobs/dpmm_result.h"
#include "api/plots/plots.h"

static bc_status prepare(api_job *job, const json_t *object, bc_error *error) {
    api_dpmm_request *request = job->state = BC_NEW(&job->arena, api_dpmm_request, 1);
    BC_TRY(bc_arena_status(&job->arena, error));
    BC_TRY(api_dpmm_request_read(job, object, request, error));
    bc_data data = request->data;
    data.runtime = job->runtime;
    BC_TRY(bc_repeats_find(&data, &request->repeats, error));
    bc_shape shape = {request->settings.covariance, data.model->width};
    size_t clusters = request->settings.truncation;
    job->least_memory = bc_max(bc_dpmm_memory(&data, &request->settings),
                               bc_label_memory(&data, shape, clusters, request->responsibilities) +
                                   api_dpmm_json_memory(shape, clusters));
    job->least_memory += bc_repeats_memory(&data, &request->repeats);
    job->memory_advice = "a smaller truncation or coreset_size, or a diagonal covariance";
    return BC_OK;
}

static void warn_of_repeats(api_job *job, const bc_data *data, const bc_repeats *repeats) {
    if (!repeats->notable) {
        return;
    }
    const char *outcome =
        repeats->copies > 1
            ? bc_arena_printf(&job->arena,
                              "Copies would invent clusters, so the fit counts %.4g of them as one "
                              "row. To count them in full, give each point once, with its count in "
                              "a `weights` column.",
                              repeats->copies)
            : "Each copy counts in full, so a point that is repeated often becomes a cluster. "
              "Remove the repeats if they are an accident.";
    bc_strings_add(&job->warnings, &job->arena,
                   "The %lld rows hold about %zu distinct points, which are repeated more than "
                   "rounding explains. %s",
                   (long long)bc_data_count(data), repeats->points, outcome ? outcome : "");
}

static void add_warnings(api_job *job, const bc_dpmm_settings *settings, const bc_dpmm *fit,
                         const bc_listing *listing) {
    size_t used = settings->moves ? fit->mixture.count : listing->count;
    if (used == settings->truncation) {
        bc_strings_add(&job->warnings, &job->arena,
                       "The fit uses every cluster that the truncation of %zu allows, so the data "
                       "may hold more. Raise `truncation`. Skewed or curved groups also take "
                       "several normal clusters each, and a transformation such as log may help.",
                       settings->truncation);
    }
    if (!fit->converged) {
        bc_strings_add(&job->warnings, &job->arena,
                       "The fit had not converged after %zu iterations. Raise `max_iterations`%s.",
                       fit->iterations, settings->moves ? "" : " or `batch_size`");
    }
}

static bc_status write_factors(api_job *job, const api_dpmm_state *state, bc_error *error) {
    json_auto_t *factors = api_dpmm_factors(state);
    return api_write_json(job, "variational.json", API_FILE_LISTED, factors, error);
}

/* Rows are labelled as a predict job would label them, those of weight 0 too. With `where`, only
 * those that were fitted are. */
static bc_status write_files(api_job *job, const api_dpmm_state *state, bool responsibilities,
                             bc_error *error) {
    api_dpmm_labels labels = {.fit = state};
    bc_bind_purpose purpose = state->model->spec->where ? BC_BIND_FIT : BC_BIND_PREDICT;
    BC_TRY(bc_model_bind(state->model, &job->dataset->table, purpose, job->runtime, &job->arena,
                         &labels.binding, error));
    BC_TRY(api_dpmm_labels_write(job, "labels.csv", &labels, error));
    BC_TRY(write_factors(job, state, error));
    if (responsibilities) {
        labels.responsibilities = true;
        BC_TRY(api_dpmm_labels_write(job, "responsibilities.csv", &labels, error));
    }
    BC_TRY(api_plot_clusters(job, state, labels.binding, error));
    return api_dpmm_state_save(job, state, error);
}

static bc_status run(api_job *job, json_t **result, bc_error *error) {
    const api_dpmm_request *request = job->state;
    bc_data data = request->data;
    data.runtime = job->runtime;
    bc_data evidence = data;
    bc_rows merged;
    if (request->repeats.copies > 1) {
        BC_TRY(bc_repeats_merge(&data, &request->repeats, &job->arena, &merged, error));
        evidence = bc_data_of_rows(&data, &merged);
    }
    bc_dpmm fit;
    BC_TRY(bc_dpmm_fit(&evidence, &request->settings, &job->arena, &fit, error));
    bc_progress(job->runtime, "labels", 0.9);
    api_dpmm_state state = {.model = data.model, .mixture = fit.mixture};
    BC_TRY(bc_list_clusters(&data, &state.mixture, &job->arena, &state.listing, error));
    BC_TRY(write_files(job, &state, request->responsibilities, error));
    warn_of_repeats(job, &data, &request->repeats);
    add_warnings(job, &request->settings, &fit, &state.listing);

    *result = json_pack("{s:I, s:s, s:I}", "rows", (json_int_t)bc_data_count(&data), "stop_reason",
                        fit.converged ? "converged" : "max_iterations", "iterations",
                        (json_int_t)fit.iterations);
    api_set(result, "clusters", api_dpmm_clusters(&state));
    api_set(result, "alpha", api_dpmm_alpha(&state.mixture));
    api_set(result, "elbo", api_dpmm_trace(&fit));
    api_set(result, "coreset_rows",
            fit.coreset_rows > 0 ? json_integer((json_int_t)fit.coreset_rows) : json_null());
    api_set(result, "resolved", api_dpmm_resolved(&state));
    return api_built(*result, error);
}

const api_job_type api_dpmm_job = {.name = "dpmm", .prepare = prepare, .run = run};
