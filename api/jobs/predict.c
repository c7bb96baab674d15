/* The `predict` job: new rows, scored by a posterior job's draws or a dpmm job's clusters. */
#include "core/infer/predict.h"
#include "api/files.h"
#include "api/jobs/common_fields.h"
#include "api/jobs/dpmm_predict.h"
#include "api/jobs/summaries.h"
#include "api/plots/plots.h"
#include "api/saved_posterior.h"
#include "core/model/design/names.h"
#include "core/model/families/survival.h"

#include <math.h>
#include <string.h>

/* Unless "draws" says otherwise, a large table is scored with fewer, so that rows × draws stays
 * within WANTED_WORK. MOST_ROW_WORK bounds draws × a row's values, and with it the time between two
 * checkpoints, and MOST_DRAW_VALUES draws × parameters. */
enum { WANTED_WORK = 50000000, FEWEST_DEFAULT_DRAWS = 250 };
enum { MOST_ROW_WORK = 1000000, MOST_DRAW_VALUES = 25000000 };
enum { MOST_TIMES = 100 };

typedef struct {
    const char *type, *dataset, *fit;
    size_t seed, draws;
    double interval;
    const json_t *times;
    bool groups;
} predict_spec;

static const api_field fields[] = {
    API_TYPE_FIELD(predict_spec),
    {"dataset", API_TEXT, offsetof(predict_spec, dataset), .required = true},
    {"fit", API_TEXT, offsetof(predict_spec, fit), .required = true},
    API_SEED_FIELD(predict_spec),
    API_INTERVAL_FIELD(predict_spec),
    {"draws", API_SIZE, offsetof(predict_spec, draws), .min = 20, .max = API_MOST_SAVED_DRAWS},
    {"times", API_ANY, .offset = offsetof(predict_spec, times)},
    {"groups", API_FLAG, .offset = offsetof(predict_spec, groups)},
};

typedef struct {
    predict_spec spec;
    bool of_clusters;
    void *clusters;
    api_saved_posterior posterior;
    size_t draws;
    const bc_binding *binding;
    double times[MOST_TIMES];
    size_t time_count;
} predict_state;

static bc_status read_times(predict_state *state, bc_error *error) {
    const json_t *times = state->spec.times;
    bool listed = json_is_array(times);
    state->time_count = listed ? json_array_size(times) : times && !json_is_null(times);
    if (state->time_count > 0 && (state->of_clusters || !bc_has_tails(state->posterior.model))) {
        return BC_FAIL_FIELD(error, BC_ERR_UNSUPPORTED, "/times",
                             "\"times\" is for a weibull, lognormal, gamma or censored linear "
                             "model. Leave it out.");
    }
    bool valid = state->time_count <= MOST_TIMES;
    for (size_t t = 0; t < state->time_count && valid; t++) {
        const json_t *time = listed ? json_array_get(times, t) : times;
        state->times[t] = json_number_value(time);
        valid = json_is_number(time);
        for (size_t earlier = 0; earlier < t; earlier++) {
            valid &= state->times[earlier] != state->times[t];
        }
    }
    return valid ? BC_OK
                 : BC_FAIL_FIELD(
                       error, BC_ERR_FIELD, "/times",
                       "\"times\" must be a number, or an array of at most %d distinct ones.",
                       MOST_TIMES);
}

static size_t draws_to_use(const predict_state *state, int64_t rows) {
    size_t wanted = state->spec.draws;
    if (wanted == 0) {
        wanted = bc_max(WANTED_WORK / (size_t)(rows > 0 ? rows : 1), FEWEST_DEFAULT_DRAWS);
    }
    const bc_model *model = state->posterior.model;
    size_t a_row = model->pivots ? model->width * model->predictor_count : model->dimension;
    size_t most = bc_min(MOST_ROW_WORK / a_row, MOST_DRAW_VALUES / model->dimension);
    return bc_min(bc_min(wanted, most), state->posterior.draws);
}

static bc_status prepare_draws(api_job *job, predict_state *state, const json_t *fit_result,
                               bc_error *error) {
    const bc_table *table = &job->dataset->table;
    BC_TRY(api_posterior_load(job, state->spec.fit, &state->posterior, error));
    const bc_model *model = state->posterior.model;
    BC_TRY(read_times(state, error));
    BC_TRY(bc_model_bind(model, table, state->spec.groups ? BC_BIND_PREDICT : BC_BIND_POPULATION,
                         job->runtime, &job->arena, &state->binding, error));
    state->draws = draws_to_use(state, table->rows);
    job->least_memory =
        (state->posterior.draws + 2 * state->draws) * model->dimension * sizeof(double) +
        bc_predict_memory(model, state->draws, state->time_count, table->rows,
                          bc_runtime_threads(job->runtime));
    job->memory_advice = "fewer draws";
    api_job_repeat_warnings(job, fit_result, "From the fit: ");
    return BC_OK;
}

static bc_status prepare(api_job *job, const json_t *request, bc_error *error) {
    static const char *const fit_types[] = {"posterior", "dpmm", NULL};
    predict_state *state = job->state = BC_NEW(&job->arena, predict_state, 1);
    BC_TRY(bc_arena_status(&job->arena, error));
    predict_spec *spec = &state->spec;
    spec->interval = API_DEFAULT_INTERVAL;
    spec->groups = true;
    BC_TRY(api_fields_read(request, "", fields, BC_COUNT(fields), spec, &job->arena, error));
    const json_t *fit_spec = NULL, *fit_result = NULL;
    BC_TRY(api_job_open_parent(job, "/fit", spec->fit, fit_types, &fit_spec, &fit_result, error));
    BC_TRY(api_job_open_dataset(job, "/dataset", spec->dataset, error));
    job->spec = api_fields_write(fields, BC_COUNT(fields), spec);

    state->of_clusters = strcmp(json_string_value(json_object_get(fit_spec, "type")), "dpmm") == 0;
    if (!state->of_clusters) {
        return prepare_draws(job, state, fit_result, error);
    }
    if (spec->draws > 0) {
        return BC_FAIL_FIELD(error, BC_ERR_UNSUPPORTED, "/draws",
                             "A dpmm fit has no draws. Leave out \"draws\".");
    }
    BC_TRY(read_times(state, error));
    return api_dpmm_predict_prepare(job, spec->fit, &state->clusters, error);
}

typedef struct {
    bc_data data;
    bc_prediction prediction;
    bc_prediction_scores scores;
    api_csv *csv;
    int64_t next_row;
    api_plot_predictions *plotted;
} predictions_file;

static void name_numbers(api_csv *csv, const predictions_file *file, bc_arena *scratch) {
    static const char *const names[] = {"prediction", "mean_q05",   "mean_q95", "q05",  "q95",
                                        "mean_lower", "mean_upper", "lower",    "upper"};
    static const char *const endings[] = {"", "_lower", "_upper"};
    for (size_t n = 0; n < BC_COUNT(names); n++) {
        api_csv_text(csv, names[n]);
    }
    for (size_t e = 0; bc_has_tails(file->data.model) && e < BC_COUNT(endings); e++) {
        api_csv_text(csv, bc_arena_printf(scratch, "median%s", endings[e]));
    }
    for (size_t t = 0; t < file->prediction.time_count; t++) {
        const char *time = bc_number_text(scratch, file->prediction.times[t]);
        for (size_t e = 0; time && e < BC_COUNT(endings); e++) {
            api_csv_text(csv, bc_arena_printf(scratch, "survival%s[%s]", endings[e], time));
        }
    }
}

static bc_status write_header(api_csv *csv, const predictions_file *file, bc_error *error) {
    const bc_model *model = file->data.model;
    bc_prediction_kind kind = bc_prediction_kind_of(model);
    BC_SCRATCH(scratch);
    api_csv_text(csv, ".row");
    if (kind == BC_PREDICT_NUMBER) {
        name_numbers(csv, file, &scratch);
    } else {
        api_csv_text(csv, kind == BC_PREDICT_CLASS ? "prediction" : "log_density");
    }
    for (size_t k = 0; k < model->classes.count; k++) {
        api_csv_text(csv, bc_arena_printf(&scratch, "probability[%s]", model->classes.items[k]));
    }
    api_csv_end_row(csv);
    return bc_arena_status(&scratch, error);
}

/* The rows before `end` that the pass left out. */
static void write_gaps(predictions_file *file, int64_t end) {
    size_t width = bc_prediction_width(file->data.model, file->prediction.time_count);
    for (; file->next_row < end; file->next_row++) {
        api_csv_integer(file->csv, file->next_row);
        for (size_t k = 0; k < width; k++) {
            api_csv_number(file->csv, NAN);
        }
        api_csv_end_row(file->csv);
    }
}

static void write_row(void *context, int64_t row, const double *values) {
    predictions_file *file = context;
    const bc_model *model = file->data.model;
    api_plot_predictions_take(file->plotted, row, values);
    write_gaps(file, row);
    api_csv_integer(file->csv, file->next_row++);
    if (bc_prediction_kind_of(model) == BC_PREDICT_CLASS) {
        size_t best = (size_t)values[0];
        api_csv_text(file->csv, isnan(values[1 + best]) ? NULL : model->classes.items[best]);
    } else {
        api_csv_number(file->csv, values[0]);
    }
    for (size_t k = 1, width = bc_prediction_width(model, file->prediction.time_count); k < width;
         k++) {
        api_csv_number(file->csv, values[k]);
    }
    api_csv_end_row(file->csv);
}

static bc_status write_predictions(api_csv *csv, void *context, bc_error *error) {
    predictions_file *file = context;
    file->csv = csv;
    file->next_row = 0;
    BC_TRY(write_header(csv, file, error));
    BC_TRY(bc_predict(&file->data, &file->prediction, &file->scores, error));
    write_gaps(file, bc_data_span(&file->data));
    return BC_OK;
}

static json_t *metrics_of(const bc_model *model, const bc_prediction_scores *scores) {
    json_t *metrics = json_pack("{s:I}", "rows", (json_int_t)scores->scored);
    if (bc_prediction_kind_of(model) == BC_PREDICT_CLASS) {
        api_set(&metrics, "accuracy", api_number(scores->accuracy));
    } else if (bc_prediction_kind_of(model) == BC_PREDICT_NUMBER && model->censoring_at < 0) {
        api_set(&metrics, "rmse", api_number(sqrt(scores->squared_error)));
    }
    api_set(&metrics, "log_loss", api_number(scores->log_loss));
    return metrics;
}

static void warn_of_rows(api_job *job, const predict_state *state,
                         const bc_prediction_scores *scores) {
    const bc_table *table = &job->dataset->table;
    if (scores->predicted < table->rows) {
        BC_SCRATCH_BUFFER(counts);
        for (size_t c = 0; c < table->column_count; c++) {
            if (table->columns[c].missing > 0 && bc_binding_uses(state->binding, c)) {
                bc_buffer_printf(&counts, "%s %lld in \"%s\"", counts.size ? "," : " Missing:",
                                 (long long)table->columns[c].missing, table->columns[c].name);
            }
        }
        job->arena.failed |= counts.failed;
        bc_strings_add(&job->warnings, &job->arena,
                       "%lld of %lld rows miss a value that the model needs, so their predictions "
                       "are NA.%s%s",
                       (long long)(table->rows - scores->predicted), (long long)table->rows,
                       counts.size ? counts.bytes : "", counts.size ? "." : "");
    }
    if (scores->unseen > 0) {
        bc_strings_add(&job->warnings, &job->arena,
                       "%lld of %lld rows have a group's level that the fit never saw. Each such "
                       "level's effects are drawn from the population, so its intervals are wider.",
                       (long long)scores->unseen, (long long)table->rows);
    }
    if (scores->scored > 0 && !isfinite(scores->log_loss)) {
        bc_strings_add(&job->warnings, &job->arena,
                       "The model gives some rows no chance at all, so \"log_loss\" is null.");
    }
}

static bc_status run(api_job *job, json_t **result, bc_error *error) {
    predict_state *state = job->state;
    if (state->of_clusters) {
        return api_dpmm_predict_run(job, state->clusters, result, error);
    }
    api_saved_posterior *posterior = &state->posterior;
    BC_TRY(api_posterior_load_draws(job, state->spec.fit, state->draws, posterior, error));
    predictions_file file = {
        .data = {.model = posterior->model, .runtime = job->runtime, .binding = state->binding},
        .prediction = {.thetas = posterior->thetas,
                       .draws = posterior->draws,
                       .seed = state->spec.seed,
                       .interval = state->spec.interval,
                       .times = state->times,
                       .time_count = state->time_count,
                       .take = write_row,
                       .context = &file}};
    BC_TRY(api_plot_predictions_begin(job, &file.data, &file.prediction, &file.plotted, error));
    BC_TRY(api_write_csv(job, "predictions.csv", write_predictions, &file, error));
    BC_TRY(api_plot_predictions_finish(job, file.plotted, error));
    warn_of_rows(job, state, &file.scores);

    json_t *resolved = api_model_resolved(posterior->model);
    api_set(&resolved, "draws", json_integer((json_int_t)posterior->draws));
    *result = json_pack("{s:I}", "rows", (json_int_t)file.scores.predicted);
    api_set(result, "resolved", resolved);
    if (file.scores.scored > 0) {
        api_set(result, "metrics", metrics_of(posterior->model, &file.scores));
    }
    return api_built(*result, error);
}

const api_job_type api_predict_job = {.name = "predict", .prepare = prepare, .run = run};
