/* The `check` job: a coreset's rows and weights, judged under another model. */
#include "api/jobs/common_fields.h"
#include "api/jobs/quality.h"
#include "api/plots/plots.h"
#include "api/saved_coreset.h"
#include "core/select/corrected.h"

typedef struct {
    const char *type, *coreset;
    const json_t *model;
    size_t seed;
    int missing;
    bc_data data;
    bc_rows rows;
} check_job;

static const api_field fields[] = {
    API_TYPE_FIELD(check_job),
    {"coreset", API_TEXT, offsetof(check_job, coreset), .required = true},
    {"model", API_OBJECT, offsetof(check_job, model), .required = true},
    API_MISSING_FIELD(check_job),
    API_SEED_FIELD(check_job),
};

/* All that a model's likelihood depends on. */
static json_t *without_priors(const bc_model *model) {
    json_t *saved = api_model_save(model);
    json_t *prior = json_object_get(json_object_get(saved, "spec"), "prior");
    json_object_del(prior, "scale");
    json_object_del(prior, "parameters");
    json_object_del(json_object_get(saved, "spec"), "log_prior");
    return saved;
}

static bc_status carry_remainder(api_job *job, const api_saved_coreset *saved, check_job *state,
                                 bc_error *error) {
    json_auto_t *former = without_priors(saved->model), *now = without_priors(state->data.model);
    BC_TRY(api_built(former, error));
    BC_TRY(api_built(now, error));
    if (json_equal(former, now)) {
        state->rows.remainder = saved->rows.remainder;
    } else {
        bc_strings_add(&job->warnings, &job->arena,
                       "The coreset's remainder holds for its own likelihood, and this model "
                       "differs in more than its priors, or in \"standardize\". So the rows were "
                       "checked alone. Build a "
                       "new coreset for this model.");
    }
    return BC_OK;
}

/* The coreset's rows as the new model reads them. Each keeps its factor over the row's own weight,
 * which the new model may take from another column. */
static bc_status carry_rows(api_job *job, check_job *state, bc_error *error) {
    api_saved_coreset saved;
    BC_TRY(api_coreset_load(job, state->coreset, &saved, error));
    BC_SCRATCH(scratch);
    bc_data former = {.model = saved.model, .runtime = job->runtime};
    BC_TRY(bc_model_bind(saved.model, &job->dataset->table, BC_BIND_FIT, job->runtime, &scratch,
                         &former.binding, error));
    bc_rows unweighted, *rows = &state->rows;
    const int64_t *ids = saved.rows.ids;
    BC_TRY(bc_data_gather(&former, ids, saved.rows.count, &scratch, &unweighted, error));
    BC_TRY(bc_data_gather(&state->data, ids, saved.rows.count, &job->arena, rows, error));
    for (size_t i = 0, k = 0; i < unweighted.count && k < rows->count; i++) {
        if (ids[i] == rows->ids[k]) {
            rows->weights[k++] *= saved.rows.weights[i] / unweighted.weights[i];
        }
    }
    if (rows->count < saved.rows.count) {
        bc_strings_add(&job->warnings, &job->arena,
                       "This model leaves out %zu of the coreset's %zu rows, which miss a value "
                       "that it uses, have weight 0 or fail its `where`.",
                       saved.rows.count - rows->count, saved.rows.count);
    }
    return saved.rows.remainder ? carry_remainder(job, &saved, state, error) : BC_OK;
}

static bc_status prepare(api_job *job, const json_t *request, bc_error *error) {
    check_job *state = job->state = BC_NEW(&job->arena, check_job, 1);
    BC_TRY(bc_arena_status(&job->arena, error));
    BC_TRY(api_fields_read(request, "", fields, BC_COUNT(fields), state, &job->arena, error));
    const json_t *spec = NULL, *result = NULL;
    BC_TRY(api_job_open_parent(job, "/coreset", state->coreset, (const char *[]){"coreset", NULL},
                               &spec, &result, error));
    const char *dataset = json_string_value(json_object_get(spec, "dataset"));
    bc_status opened = api_job_open_dataset(job, "/coreset", dataset ? dataset : "", error);
    if (opened == BC_ERR_FIELD) {
        return BC_FAIL_FIELD(error, BC_ERR_FIELD, "/coreset",
                             "The dataset of job %s was deleted, and a check compares with all of "
                             "its rows. Upload it again and build a new coreset.",
                             state->coreset);
    }
    BC_TRY(opened);
    BC_TRY(api_model_prepare(job, state->model, state->missing == API_MISSING_DROP, &state->data,
                             error));
    const bc_model *model = state->data.model;
    if (model->family->input == BC_INPUT_DRAWS) {
        return BC_FAIL_FIELD(error, BC_ERR_UNSUPPORTED, "/model/family",
                             "A check needs a model with parameters, and log_lik has none.");
    }
    state->data.runtime = job->runtime;
    BC_TRY(carry_rows(job, state, error));
    job->least_memory = state->rows.remainder
                            ? bc_corrected_memory(model, state->rows.count)
                            : bc_quality_memory(model) +
                                  4 * state->rows.count * (model->width + 2) * sizeof(double);
    job->memory_advice = "a model with fewer parameters";
    job->spec = api_fields_write(fields, BC_COUNT(fields), state);
    api_set(&job->spec, "model", api_model_spec_write(model->spec));
    return BC_OK;
}

static bc_status run(api_job *job, json_t **result, bc_error *error) {
    check_job *state = job->state;
    const bc_data *data = &state->data;
    state->data.runtime = job->runtime;
    BC_SCRATCH(scratch);
    bc_reference reference;
    bc_quality quality;
    double uniform_kl = 0;
    BC_TRY(bc_reference_fit(data, state->seed, &scratch, &reference, error));
    bc_progress(job->runtime, "check", 0.5);
    bc_data coreset = bc_data_of_rows(data, &state->rows);
    BC_TRY(bc_quality_check(&reference, &coreset, 0, &scratch, &quality, error));
    bc_progress(job->runtime, "check", 0.75);
    BC_TRY(bc_uniform_kl(&reference, &state->rows, &uniform_kl, error));
    *result = json_pack("{s:I, s:s, s:I}", "rows", (json_int_t)data->model->rows_used, "coreset",
                        state->coreset, "size", (json_int_t)state->rows.count);
    api_set(result, "corrected", json_boolean(state->rows.remainder != NULL));
    api_set(result, "resolved", api_model_resolved(data->model));
    BC_TRY(api_add_quality(job, &reference, &coreset, &quality, uniform_kl, result, error));
    BC_TRY(api_plot_coreset(job, data, &state->rows, error));
    return api_add_dispersion(job, data, reference.posterior->mode, result, error);
}

const api_job_type api_check_job = {"check", prepare, run};
