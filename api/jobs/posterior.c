/* The `posterior` job: draws from the posterior of a coreset, or of a whole dataset. */
#include "api/jobs/common_fields.h"
#include "api/jobs/posterior_derived.h"
#include "api/jobs/posterior_verdict.h"
#include "api/jobs/prior_warnings.h"
#include "api/jobs/quality.h"
#include "api/jobs/summaries.h"
#include "api/plots/plots.h"
#include "api/saved_coreset.h"
#include "api/saved_posterior.h"
#include "core/select/modes.h"

#include <string.h>

enum { MOST_CHAINS = 64, MOST_ITERATIONS = 1000000, SPARSE_WARMUP = 300 };
/* Of all chains together. They keep the files to a few gigabytes, and each sort short. */
enum { MOST_DRAWS = 1000000, MOST_VALUES = 100000000 };
/* Past this bc_laplace_misfit, Laplace draws get a warning. */
static const double most_misfit = 1;

static const char *const methods[] = {
    [BC_METHOD_NUTS] = "nuts", [BC_METHOD_RWMH] = "rwmh", [BC_METHOD_LAPLACE] = "laplace", NULL};

typedef struct {
    const char *type, *coreset, *dataset;
    const json_t *model, *derived;
    double interval;
    api_missing missing;
    size_t seed;
    bc_sample_settings sampling;
} posterior_spec;

#define SAMPLING(member) offsetof(posterior_spec, sampling.member)
static const api_field fields[] = {
    API_TYPE_FIELD(posterior_spec),
    {"coreset", API_TEXT, .offset = offsetof(posterior_spec, coreset)},
    {"dataset", API_TEXT, .offset = offsetof(posterior_spec, dataset)},
    {"model", API_OBJECT, .offset = offsetof(posterior_spec, model)},
    API_MISSING_FIELD(posterior_spec),
    API_SEED_FIELD(posterior_spec),
    {"method", API_CHOICE, SAMPLING(method), .choices = methods},
    {"chains", API_SIZE, SAMPLING(chains), .min = 1, .max = MOST_CHAINS},
    {"warmup", API_SIZE, SAMPLING(warmup), .max = MOST_ITERATIONS},
    {"draws", API_SIZE, SAMPLING(draws), .min = 1, .max = MOST_ITERATIONS},
    {"target_accept", API_NUMBER, SAMPLING(target_accept), .min = 0.1, .max = 0.9999},
    {"max_depth", API_SIZE, SAMPLING(max_depth), .min = 1, .max = BC_MAX_TREE_DEPTH},
    API_INTERVAL_FIELD(posterior_spec),
    {"derived", API_OBJECT, .offset = offsetof(posterior_spec, derived)},
};

typedef struct {
    posterior_spec spec;
    bc_data data;
    api_derived derived;
    api_saved_coreset coreset;
    bc_data all_rows;             /* that the coreset stands for */
    const json_t *coreset_result; /* NULL on a whole dataset */
} posterior_state;

static bc_status refuse_no_parameters(const char *pointer, bc_error *error) {
    return BC_FAIL_FIELD(error, BC_ERR_UNSUPPORTED, pointer,
                         "A log_lik model has no parameters to sample. Give its coreset's rows and "
                         "weights to the program that computed the log-likelihoods.");
}

static bc_status open_coreset(api_job *job, posterior_state *state, bc_error *error) {
    static const char *const types[] = {"coreset", NULL};
    const posterior_spec *spec = &state->spec;
    if (spec->dataset || spec->model) {
        return BC_FAIL_FIELD(error, BC_ERR_UNSUPPORTED, spec->dataset ? "/dataset" : "/model",
                             "A coreset brings its own rows and model. Give either \"coreset\", or "
                             "\"dataset\" and \"model\".");
    }
    const json_t *coreset_spec = NULL;
    BC_TRY(api_job_open_parent(job, "/coreset", spec->coreset, types, &coreset_spec,
                               &state->coreset_result, error));
    BC_TRY(api_coreset_load(job, spec->coreset, &state->coreset, error));
    state->data = (bc_data){.model = state->coreset.model, .rows = &state->coreset.rows};
    return api_open_all_rows(job, coreset_spec, state->coreset.model, &state->all_rows, error);
}

static bc_status open_dataset(api_job *job, posterior_state *state, bc_error *error) {
    const posterior_spec *spec = &state->spec;
    if (!spec->dataset || !spec->model) {
        const char *pointer = spec->dataset ? "/model" : spec->model ? "/dataset" : "/coreset";
        return BC_FAIL_FIELD(error, BC_ERR_FIELD, pointer,
                             "A posterior job needs \"coreset\", the id of a coreset job, or both "
                             "\"dataset\" and \"model\".");
    }
    BC_TRY(api_job_open_dataset(job, "/dataset", spec->dataset, error));
    return api_model_prepare(job, spec->model, spec->missing == API_MISSING_DROP, &state->data,
                             error);
}

static size_t most_draws(const bc_model *model) {
    return bc_min(MOST_DRAWS, MOST_VALUES / model->names.count);
}

/* A sparse model's chains have only a step and a few spreads to tune. */
static void fit_defaults(const json_t *request, const bc_model *model,
                         bc_sample_settings *settings) {
    if (model->pivots && !json_is_number(json_object_get(request, "warmup"))) {
        settings->warmup = SPARSE_WARMUP;
    }
    if (!json_is_number(json_object_get(request, "draws"))) {
        settings->draws = bc_max(bc_min(settings->draws, most_draws(model) / settings->chains), 1);
    }
}

static bc_status check_limits(const bc_model *model, const bc_sample_settings *settings,
                              bc_error *error) {
    size_t most = most_draws(model);
    if (settings->chains * settings->draws > most) {
        return BC_FAIL_FIELD(error, BC_ERR_LIMIT, "/draws",
                             "A model with %zu parameters can keep %zu draws in all. With %zu "
                             "chains, \"draws\" must be at most %zu.",
                             model->names.count, most, settings->chains, most / settings->chains);
    }
    return BC_OK;
}

static void estimate_memory(api_job *job, const posterior_state *state) {
    const bc_sample_settings *settings = &state->spec.sampling;
    const bc_model *model = state->data.model;
    size_t threads = bc_runtime_threads(job->runtime), draws = settings->chains * settings->draws;
    bool holds_rows = state->data.rows || settings->method != BC_METHOD_LAPLACE;
    size_t rows = holds_rows ? (size_t)bc_data_count(&state->data) * (model->width + 2) : 0;
    size_t reported = draws * model->names.count;
    size_t saved = bc_min(draws, API_MOST_SAVED_DRAWS) * model->dimension;
    job->least_memory = (rows + reported + saved) * sizeof(double) + bc_laplace_memory(model) +
                        bc_sample_memory(model, settings, threads) +
                        api_verdict_memory(&state->all_rows, draws) +
                        bc_summarize_memory(settings->chains, settings->draws, threads);
    job->memory_advice = rows > 3 * reported ? "the posterior of a coreset, which holds few rows"
                                             : "fewer chains or draws";
}

static bc_status prepare(api_job *job, const json_t *request, bc_error *error) {
    posterior_state *state = job->state = BC_NEW(&job->arena, posterior_state, 1);
    BC_TRY(bc_arena_status(&job->arena, error));
    posterior_spec *spec = &state->spec;
    spec->sampling = (bc_sample_settings){
        .chains = 4, .warmup = 1000, .draws = 1000, .target_accept = 0.8, .max_depth = 10};
    spec->interval = API_DEFAULT_INTERVAL;
    BC_TRY(api_fields_read(request, "", fields, BC_COUNT(fields), spec, &job->arena, error));
    spec->sampling.seed = spec->seed;
    BC_TRY(spec->coreset ? open_coreset(job, state, error) : open_dataset(job, state, error));
    const bc_model *model = state->data.model;
    if (model->family->input == BC_INPUT_DRAWS) {
        return refuse_no_parameters(spec->coreset ? "/coreset" : "/model/family", error);
    }
    fit_defaults(request, model, &spec->sampling);
    BC_TRY(check_limits(model, &spec->sampling, error));
    BC_TRY(api_derived_read(job, spec->derived, model, &state->derived, error));
    estimate_memory(job, state);
    job->spec = api_fields_write(fields, BC_COUNT(fields), spec);
    if (!spec->coreset) {
        api_set(&job->spec, "model", api_model_spec_write(model->spec));
    }
    return BC_OK;
}

static bc_status draw_from_laplace(api_job *job, const bc_data *data, const bc_laplace *laplace,
                                   bc_arena *arena, api_posterior_report *report, bc_error *error) {
    if (!laplace->proper) {
        return BC_FAIL(error, BC_ERR_NUMERIC,
                       "The posterior has no clear mode, so it has no Laplace approximation. Use "
                       "\"method\": \"nuts\", tighter priors, or more rows.");
    }
    BC_TRY(bc_sample(data, laplace, report->settings, 0.5, 0.6, arena, &report->draws, error));
    BC_TRY(
        bc_laplace_misfit(data, &report->draws, bc_comparison_draws(data), &report->misfit, error));
    report->lacks_digits = laplace->lacks_digits;
    if (report->misfit > most_misfit) {
        bc_strings_add(&job->warnings, &job->arena,
                       "The posterior is not close to a Gaussian, so Laplace draws may misstate it "
                       "whatever R-hat says: the two log densities differ by %.2g nats from draw "
                       "to draw. Use \"method\": \"nuts\".",
                       report->misfit);
    }
    return BC_OK;
}

static bc_status run_chains(api_job *job, const posterior_state *state, const bc_laplace *laplace,
                            bc_arena *arena, api_posterior_report *report, bc_error *error) {
    const bc_data *data = &state->data;
    if (!laplace->proper) {
        bc_strings_add(&job->warnings, &job->arena,
                       "The posterior has no clear mode. Unless the log-likelihood has corners, "
                       "the data may not determine every "
                       "parameter: check that each has a proper prior.");
    }
    BC_SCRATCH(scratch);
    bc_rows rows;
    BC_TRY(bc_data_load_all(data, &scratch, &rows, error));
    bc_data loaded = bc_data_of_rows(data, &rows);
    BC_TRY(bc_sample(&loaded, laplace, report->settings, 0.02, 0.9, arena, &report->draws, error));
    BC_TRY(bc_has_flat_direction(&loaded, laplace, &report->flat, error));
    const bc_data *all_rows = state->all_rows.binding ? &state->all_rows : &loaded;
    return bc_find_higher_mode(all_rows, &loaded, laplace, &report->draws, report->settings->seed,
                               arena, &report->higher_mode, error);
}

static bc_status summarize(const bc_runtime *runtime, double interval, bc_arena *arena,
                           api_posterior_report *report, bc_error *error) {
    const bc_model *model = report->model;
    const bc_chains *draws = &report->draws;
    size_t total = draws->chains * draws->length, count = model->names.count;
    bc_progress(runtime, "diagnostics", 0.9);
    report->values = bc_arena_reserve(arena, total, count * sizeof(double));
    report->summaries = BC_NEW(arena, bc_draw_summary, count);
    BC_TRY(bc_arena_status(arena, error));
    for (size_t s = 0; s < total; s++) {
        if (s % 1024 == 0) {
            BC_TRY(bc_checkpoint(runtime, error));
        }
        bc_model_report(model, draws->thetas + s * model->dimension, report->values + s * count);
        report->divergences += draws->stats[s].divergent != 0;
    }
    return bc_summarize(report->values, count, draws->chains, draws->length, interval, runtime,
                        report->summaries, error);
}

static void carry_over(api_job *job, const posterior_state *state, json_t **result) {
    const json_t *warnings = json_object_get(state->coreset_result, "warnings");
    for (size_t i = 0; i < json_array_size(warnings); i++) {
        const char *warning = json_string_value(json_array_get(warnings, i));
        if (warning && strcmp(warning, API_CORRECTED_WARNING) != 0) {
            bc_strings_add(&job->warnings, &job->arena, "%s", warning);
        }
    }
    api_set(result, "corrected", json_boolean(state->coreset.rows.remainder != NULL));
    api_set(result, "coreset", json_string(state->spec.coreset));
    const json_t *dispersion = json_object_get(state->coreset_result, "dispersion");
    if (dispersion) {
        api_set(result, "dispersion", json_deep_copy(dispersion));
    }
}

static bc_status run(api_job *job, json_t **result, bc_error *error) {
    posterior_state *state = job->state;
    const bc_sample_settings *settings = &state->spec.sampling;
    bc_data *data = &state->data;
    data->runtime = state->all_rows.runtime = job->runtime;
    *result = json_pack("{s:I, s:s}", "rows", (json_int_t)bc_data_count(data), "method",
                        methods[settings->method]);
    if (state->coreset_result) {
        carry_over(job, state, result);
    }

    BC_SCRATCH(scratch);
    bc_laplace laplace;
    bc_progress(job->runtime, "laplace", 0);
    BC_TRY(bc_laplace_fit(data, state->coreset.mode, settings->seed, &scratch, &laplace, error));
    if (!state->coreset_result) {
        BC_TRY(api_add_dispersion(job, data, laplace.mode, result, error));
        BC_TRY(api_warn_of_priors(job, data->model, &laplace, error));
    } else {
        api_warn_of_former_priors(job, data->model);
    }
    api_posterior_report report = {.model = data->model, .settings = settings};
    BC_TRY(settings->method == BC_METHOD_LAPLACE
               ? draw_from_laplace(job, data, &laplace, &scratch, &report, error)
               : run_chains(job, state, &laplace, &scratch, &report, error));
    bc_verdict verdict = BC_GOOD;
    if (state->coreset_result) {
        BC_TRY(api_judge_coreset(job, state->coreset_result, data, &state->all_rows, &report.draws,
                                 &verdict, result, error));
    }
    BC_TRY(summarize(job->runtime, state->spec.interval, &scratch, &report, error));
    verdict = api_judge_draws(job, &report, verdict);
    api_set(result, "verdict", json_string(api_verdicts[verdict]));
    api_warn_of_chains(job, &report);

    BC_TRY(api_posterior_write_files(job, &report, 0.95, error));
    BC_TRY(api_plot_posterior(job, &report, state->spec.coreset, error));
    api_saved_posterior saved = {data->model, report.draws.thetas,
                                 settings->chains * settings->draws};
    BC_TRY(api_posterior_save(job, &saved, error));
    api_set(result, "parameters", api_parameter_summaries(&data->model->names, report.summaries));
    api_set(result, "interval", api_number(state->spec.interval));
    BC_TRY(api_derived_add(job, &state->derived, &report, state->spec.interval, result, error));
    api_set(result, "divergences", json_integer((json_int_t)report.divergences));
    json_t *resolved = api_model_resolved(data->model);
    json_t *algorithm =
        json_object_get(json_object_get(state->coreset_result, "resolved"), "algorithm");
    if (algorithm) {
        api_set(&resolved, "algorithm", json_incref(algorithm));
    }
    api_set(result, "resolved", resolved);
    return api_built(*result, error);
}

const api_job_type api_posterior_job = {.name = "posterior", .prepare = prepare, .run = run};
