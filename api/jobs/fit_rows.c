#include "api/jobs/fit_rows.h"

#include "api/jobs/summaries.h"
#include "core/model/design/names.h"

#include <math.h>
#include <string.h>

/* Bounds on draws × parameters, and on draws × what the job keeps of each. */
enum { MOST_DRAW_VALUES = 40000000, MOST_KEPT_VALUES = 2000000, FEWEST_DRAWS = 100 };

static const char *text_of(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

/* NULL if the fit's coreset was deleted. */
static bc_status find_fitted_dataset(api_job *job, const json_t *fit_spec, const char **id,
                                     bc_error *error) {
    const char *coreset = text_of(fit_spec, "coreset");
    const json_t *spec = coreset ? NULL : fit_spec, *result = NULL;
    bc_status status =
        coreset ? job->host->open_job(job->host, coreset, &spec, &result, error) : BC_OK;
    *id = status == BC_OK ? text_of(spec, "dataset") : NULL;
    return status == BC_ERR_NOT_FOUND ? BC_OK : status;
}

static bc_status open_dataset(api_job *job, const json_t *fit_spec, api_fit_rows *rows,
                              bc_error *error) {
    const char *fitted = NULL, *given = rows->request->dataset;
    BC_TRY(find_fitted_dataset(job, fit_spec, &fitted, error));
    rows->dataset = given ? given : fitted;
    rows->foreign = given && (!fitted || strcmp(given, fitted) != 0);
    bc_status status =
        rows->dataset ? api_job_open_dataset(job, "/dataset", rows->dataset, error) : BC_ERR_FIELD;
    if (status == BC_ERR_FIELD && !given) {
        return BC_FAIL_FIELD(error, BC_ERR_FIELD, "/dataset",
                             "The %s of job %s was deleted, and this job reads all rows. Give "
                             "\"dataset\", the id of an upload that has them.",
                             fitted ? "dataset" : "coreset that named the dataset",
                             rows->request->fit);
    }
    return status;
}

static bc_status bind(api_job *job, api_fit_need need, api_fit_rows *rows, bc_error *error) {
    const bc_model *model = rows->data.model;
    const bc_table *table = &job->dataset->table;
    bc_status status = bc_model_bind(model, table, BC_BIND_FIT, job->runtime, &job->arena,
                                     &rows->data.binding, error);
    if (status == BC_ERR_UNKNOWN_COLUMN && need == API_NEEDS_MEANS) {
        status = bc_model_bind(model, table, BC_BIND_PREDICT, job->runtime, &job->arena,
                               &rows->data.binding, error);
        if (model->weighted) {
            bc_strings_add(&job->warnings, &job->arena,
                           "This dataset lacks the fit's response or its weights, so every row "
                           "counts once.");
        }
    }
    if (status != BC_OK && *error->pointer) {
        strcpy(error->pointer, "/dataset");
    }
    return status;
}

bc_status api_fit_rows_column(api_job *job, const api_fit_rows *rows, const char *name,
                              const char *pointer, const bc_column **column, bc_error *error) {
    const bc_table *table = bc_binding_table(rows->data.binding);
    size_t position = 0;
    BC_TRY(bc_find_column(table, name, 0, pointer, &position, error));
    BC_TRY(bc_table_load(table, position, job->runtime, error));
    *column = &table->columns[position];
    return (*column)->too_many_levels ? bc_fail_many_levels(name, pointer, error) : BC_OK;
}

static bool comes_before(const bc_strata *strata, size_t a, size_t b) {
    const bc_column *column = strata->column;
    if (column->type == BC_COLUMN_NUMBER || isnan(strata->values[a] + strata->values[b])) {
        return a < b;
    }
    size_t first = (size_t)strata->values[a], second = (size_t)strata->values[b];
    return column->places ? column->places[first] < column->places[second]
                          : strcmp(column->levels[first], column->levels[second]) < 0;
}

static bc_status count_rows(api_job *job, api_fit_rows *rows, bc_error *error) {
    const bc_table *table = bc_binding_table(rows->data.binding);
    const bc_column *by = NULL;
    if (rows->request->by) {
        BC_TRY(api_fit_rows_column(job, rows, rows->request->by, "/by", &by, error));
        bc_binding_carry(rows->data.binding, (size_t)(by - table->columns));
    }
    BC_TRY(bc_take_census(&rows->data, by, rows->foreign, &job->arena, &rows->census, error));
    if (rows->census.rows == 0) {
        return BC_FAIL_FIELD(error, BC_ERR_MISSING, "/dataset",
                             "No row of this dataset can be used: each misses a value that the "
                             "model needs, has weight 0, or is left out by the model.");
    }
    if (rows->foreign && rows->census.rows < table->rows) {
        bc_strings_add(&job->warnings, &job->arena,
                       "%lld of this dataset's %lld rows are left out, as the fit leaves out rows "
                       "that miss a value, have weight 0 or fail its `where`.",
                       (long long)(table->rows - rows->census.rows), (long long)table->rows);
    }
    const bc_strata *strata = &rows->census.strata;
    size_t *order = rows->stratum_order = BC_NEW(&job->arena, size_t, strata->count);
    BC_TRY(bc_arena_status(&job->arena, error));
    for (size_t g = 1; g < strata->count; g++) {
        size_t at = g;
        for (; at > 0 && comes_before(strata, g, order[at - 1]); at--) {
            order[at] = order[at - 1];
        }
        order[at] = g;
    }
    return BC_OK;
}

bc_status api_fit_rows_open(api_job *job, const api_fit_request *request, api_fit_need need,
                            api_fit_rows *rows, bc_error *error) {
    const json_t *spec = NULL, *result = NULL;
    *rows = (api_fit_rows){.request = request};
    BC_TRY(api_job_open_parent(job, "/fit", request->fit, (const char *[]){"posterior", NULL},
                               &spec, &result, error));
    BC_TRY(api_posterior_load(job, request->fit, &rows->posterior, error));
    const bc_model *model = rows->posterior.model;
    if (need != API_NEEDS_DENSITY && model->family->response == BC_RESPONSE_NONE) {
        return BC_FAIL_FIELD(error, BC_ERR_UNSUPPORTED, "/fit",
                             "A %s model has no response to predict, so \"%s\" needs a regression. "
                             "A \"loo\" job can still judge it.",
                             model->family->name, job->type->name);
    }
    api_job_repeat_warnings(job, result, "From the fit: ");
    rows->data = (bc_data){.model = model, .runtime = job->runtime};
    BC_TRY(open_dataset(job, spec, rows, error));
    BC_TRY(bind(job, need, rows, error));
    return count_rows(job, rows, error);
}

size_t api_fit_rows_count_draws(const api_job *job, api_fit_rows *rows, size_t usual,
                                size_t width) {
    size_t dimension = rows->data.model->dimension, saved = rows->posterior.draws;
    size_t most = bc_min(MOST_DRAW_VALUES / dimension, MOST_KEPT_VALUES / width);
    size_t wanted = rows->request->draws ? rows->request->draws : usual;
    size_t count = rows->draws.count = bc_min(bc_min(wanted, bc_max(most, FEWEST_DRAWS)), saved);
    /* The stored draws are read into a buffer, which grows by doubling. */
    return (2 * saved + count) * dimension * sizeof(double) +
           bc_summarize_memory(1, count, bc_runtime_threads(job->runtime));
}

static json_t *label_of(const bc_model *model) {
    const bc_model_spec *spec = model->spec;
    BC_SCRATCH_BUFFER(text);
    bc_buffer_printf(&text, "%s", model->family->name);
    if (spec->link) {
        bc_buffer_printf(&text, " (%s)", spec->link);
    }
    if (spec->formula) {
        bc_buffer_printf(&text, ": %s", spec->formula);
    } else if (spec->response) {
        bc_buffer_printf(&text, ": %s ~ %s", spec->response,
                         !spec->predictors.items      ? "."
                         : spec->predictors.count > 0 ? spec->predictors.items[0]
                                                      : "1");
        for (size_t j = 1; spec->predictors.items && j < spec->predictors.count; j++) {
            bc_buffer_printf(&text, " + %s", spec->predictors.items[j]);
        }
    }
    for (size_t f = 0; f < spec->formula_count; f++) {
        bc_buffer_printf(&text, ", %s %s", spec->formulas[f].parameter,
                         strchr(spec->formulas[f].formula, '~'));
    }
    return text.failed ? NULL : json_string(text.bytes);
}

bc_status api_fit_rows_start(api_job *job, api_fit_rows *rows, json_t **result, bc_error *error) {
    const bc_model *model = rows->data.model;
    rows->data.runtime = job->runtime;
    BC_TRY(api_posterior_load_draws(job, rows->request->fit, rows->draws.count, &rows->posterior,
                                    error));
    rows->draws.thetas = rows->posterior.thetas;
    json_t *resolved = api_model_resolved(model);
    api_set(&resolved, "draws", json_integer((json_int_t)rows->draws.count));
    *result = json_pack("{s:I, s:s, s:s}", "rows", (json_int_t)rows->census.rows, "fit",
                        rows->request->fit, "dataset", rows->dataset);
    api_set(result, "label", label_of(model));
    api_set(result, "resolved", resolved);
    if (rows->census.strata.column) {
        api_set(result, "by", json_string(rows->census.strata.column->name));
    }
    return api_built(*result, error);
}

json_t *api_column_value(const bc_column *column, double value) {
    if (column->type != BC_COLUMN_NUMBER && !isnan(value)) {
        return json_string(column->levels[(size_t)value]);
    }
    return api_count(value);
}

json_t *api_fit_rows_entry(const api_fit_rows *rows, size_t stratum, size_t outcome) {
    const bc_model *model = rows->data.model;
    const bc_strata *strata = &rows->census.strata;
    json_t *entry = json_object();
    if (strata->column) {
        api_set(&entry, "by", api_column_value(strata->column, strata->values[stratum]));
    }
    if (bc_outcome_count(model) > 1) {
        api_set(&entry, "class", json_string(model->classes.items[outcome]));
    }
    return entry;
}
