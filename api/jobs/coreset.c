/* The `coreset` job. */
#include "api/export/export.h"
#include "api/files.h"
#include "api/jobs/coreset_spec.h"
#include "api/jobs/quality.h"
#include "api/plots/plots.h"
#include "api/saved_coreset.h"

#include <string.h>

enum { FIELDS_AT_ONCE = 512 };

typedef struct {
    bc_data data;
    bc_coreset_settings settings;
} coreset_job;

static const char *const stop_reasons[] = {[BC_STOP_SIZE] = "size",
                                           [BC_STOP_CONVERGED] = "converged",
                                           [BC_STOP_TARGET_KL] = "target_kl",
                                           [BC_STOP_MAX_ITERATIONS] = "max_iterations"};

static bc_status prepare(api_job *job, const json_t *request, bc_error *error) {
    coreset_job *state = job->state = BC_NEW(&job->arena, coreset_job, 1);
    BC_TRY(bc_arena_status(&job->arena, error));
    BC_TRY(api_coreset_spec_read(job, request, &state->data, &state->settings, error));
    bc_coreset_memory(state->data.model, &state->settings, bc_runtime_threads(job->runtime),
                      &job->least_memory, &job->wanted_memory);
    job->memory_advice = state->settings.partitioning.partitioner
                             ? "a smaller size, fewer projection draws or no partitions"
                             : "a smaller size or fewer projection draws";
    return BC_OK;
}

typedef struct {
    const api_job *job;
    const bc_rows *rows;
    const char **headers; /* of the table's columns: NULL for one that is left out */
} chosen_rows;

static bool mentions(const json_t *field, const char *name) {
    bool found = json_is_string(field) && strstr(json_string_value(field), name);
    for (size_t i = 0; i < json_array_size(field); i++) {
        found |= mentions(json_array_get(field, i), name);
    }
    const char *key;
    const json_t *member;
    json_object_foreach((json_t *)field, key, member) {
        found |= strcmp(key, "weights") != 0 && mentions(member, name);
    }
    return found;
}

/* A coreset of a coreset has new values for `.row` and `.weight`. The old ones stay only if the
 * model has another use for them. */
static bc_status name_columns(api_job *job, chosen_rows *chosen, bc_error *error) {
    const bc_table *table = &job->dataset->table;
    const char **headers = chosen->headers = BC_NEW(&job->arena, const char *, table->column_count);
    bc_strings names = {.items = BC_NEW(&job->arena, const char *, table->column_count),
                        .count = table->column_count};
    BC_TRY(bc_arena_status(&job->arena, error));
    for (size_t c = 0; c < names.count; c++) {
        headers[c] = names.items[c] = table->columns[c].name;
    }
    for (size_t c = 0; c < names.count; c++) {
        if (strcmp(headers[c], ".row") == 0 || strcmp(headers[c], ".weight") == 0) {
            headers[c] = mentions(json_object_get(job->spec, "model"), headers[c])
                             ? api_csv_rename(job, "coreset.csv", headers[c], &names)
                             : NULL;
        }
    }
    return bc_arena_status(&job->arena, error);
}

static bc_status write_some_rows(api_csv *csv, const chosen_rows *chosen, bc_rows rows,
                                 bc_error *error) {
    const api_dataset *dataset = chosen->job->dataset;
    size_t columns = dataset->table.column_count;
    BC_SCRATCH(scratch);
    const char **fields = NULL;
    BC_TRY(bc_checkpoint(chosen->job->runtime, error));
    BC_TRY(dataset->row_text(dataset, rows.ids, rows.count, &scratch, &fields, error));
    for (size_t i = 0; i < rows.count; i++) {
        for (size_t c = 0; c < columns; c++) {
            if (chosen->headers[c]) {
                api_csv_text(csv, fields[i * columns + c]);
            }
        }
        api_csv_integer(csv, rows.ids[i]);
        api_csv_number(csv, rows.weights[i]);
        api_csv_end_row(csv);
    }
    return BC_OK;
}

static bc_status write_rows(api_csv *csv, void *context, bc_error *error) {
    const chosen_rows *chosen = context;
    const bc_table *table = &chosen->job->dataset->table;
    for (size_t c = 0; c < table->column_count; c++) {
        if (chosen->headers[c]) {
            api_csv_text(csv, chosen->headers[c]);
        }
    }
    api_csv_text(csv, ".row");
    api_csv_text(csv, ".weight");
    api_csv_end_row(csv);
    size_t at_once = FIELDS_AT_ONCE / (table->column_count + 1) + 1;
    for (size_t first = 0; first < chosen->rows->count; first += at_once) {
        BC_TRY(write_some_rows(csv, chosen, bc_rows_slice(chosen->rows, first, at_once), error));
    }
    return BC_OK;
}

static bc_status write_files(api_job *job, const bc_coreset *coreset, const char *verdict,
                             bc_error *error) {
    const bc_reference *reference = &coreset->reference;
    chosen_rows chosen = {.job = job, .rows = &coreset->selection.rows};
    BC_TRY(name_columns(job, &chosen, error));
    BC_TRY(api_write_csv(job, "coreset.csv", write_rows, &chosen, error));
    api_saved_coreset saved = {reference->data->model, coreset->selection.rows,
                               reference->posterior ? reference->posterior->mode : NULL};
    BC_TRY(api_plot_coreset(job, reference->data, &coreset->selection.rows, error));
    BC_TRY(api_write_exports(job, &saved, verdict, error));
    return api_coreset_save(job, &saved, error);
}

static void warn_of_size(api_job *job, const bc_coreset_settings *settings,
                         const bc_coreset *coreset) {
    size_t size = coreset->selection.rows.count;
    bool missed = settings->target_kl > 0 && !(coreset->quality.kl <= settings->target_kl) &&
                  !bc_has_no_kl(coreset->quality.doubt);
    bool whole = size == (size_t)coreset->reference.data->model->rows_used;
    if (coreset->selection.rows.remainder) {
        bc_strings_add(&job->warnings, &job->arena, API_CORRECTED_WARNING);
    }
    if (whole && settings->algorithm == BC_AUTOMATIC) {
        return;
    }
    if (whole) {
        bc_strings_add(&job->warnings, &job->arena,
                       "The coreset holds all %zu rows that the model uses, so it saves no work.",
                       size);
    } else if (coreset->growth_end == BC_GROWTH_OUT_OF_MEMORY) {
        bc_strings_add(&job->warnings, &job->arena,
                       "The coreset stopped growing at %zu rows, because a larger one needs more "
                       "memory. Start bcored with a larger --max-memory.",
                       size);
    } else if (missed && coreset->growth_end == BC_GROWTH_STALLED) {
        bc_strings_add(&job->warnings, &job->arena,
                       "The target KL of %g was not reached. The search stopped at %zu rows and KL "
                       "%.3g, because more rows and draws brought it no closer.%s",
                       settings->target_kl, size, coreset->quality.kl,
                       coreset->quality.verdict == BC_GOOD ? " That is still good."
                                                           : " Sample with all rows.");
    } else if (missed) {
        bc_strings_add(&job->warnings, &job->arena,
                       "The target KL of %g was not reached within %zu rows. This is the best "
                       "coreset found, at KL %.3g. Give a larger `size`, or a higher `target_kl`.",
                       settings->target_kl, settings->size, coreset->quality.kl);
    }
}

static const char *algorithm_used(const bc_model *model, const bc_coreset_settings *settings,
                                  const bc_rows *rows) {
    if (rows->remainder) {
        return "corrected";
    }
    bool whole = (int64_t)rows->count == model->rows_used;
    return whole && settings->algorithm != BC_BY_SELECTOR ? "all" : settings->selector->name;
}

static json_t *describe(const bc_model *model, const bc_coreset_settings *settings,
                        const bc_selection *selection) {
    const bc_rows *rows = &selection->rows;
    json_t *indices = json_array();
    for (size_t i = 0; i < rows->count; i++) {
        api_append(&indices, json_integer(rows->ids[i]));
    }
    json_t *result =
        json_pack("{s:I, s:I, s:s, s:I}", "rows", (json_int_t)model->rows_used, "size",
                  (json_int_t)rows->count, "stop_reason", stop_reasons[selection->stop_reason],
                  "iterations", (json_int_t)selection->iterations);
    api_set(&result, "indices", indices);
    api_set(&result, "weights", api_numbers(rows->weights, rows->count));
    api_set(&result, "corrected", json_boolean(rows->remainder != NULL));
    json_t *resolved = api_model_resolved(model);
    api_set(&resolved, "algorithm", json_string(algorithm_used(model, settings, rows)));
    api_set(&result, "resolved", resolved);
    return result;
}

static bc_status run(api_job *job, json_t **result, bc_error *error) {
    coreset_job *state = job->state;
    state->data.runtime = job->runtime;
    BC_SCRATCH(scratch);
    bc_coreset coreset;
    BC_TRY(bc_coreset_build(&state->data, &state->settings, &scratch, &coreset, error));
    *result = describe(state->data.model, &state->settings, &coreset.selection);
    bc_data rows = bc_data_of_rows(&state->data, &coreset.selection.rows);
    BC_TRY(api_add_quality(job, &coreset.reference, &rows, &coreset.quality, coreset.uniform_kl,
                           result, error));
    if (coreset.reference.posterior) {
        BC_TRY(api_add_dispersion(job, &state->data, coreset.reference.posterior->mode, result,
                                  error));
    }
    warn_of_size(job, &state->settings, &coreset);
    bc_progress(job->runtime, "files", 0.97);
    const json_t *verdict = json_object_get(json_object_get(*result, "quality"), "verdict");
    return write_files(job, &coreset, json_string_value(verdict), error);
}

const api_job_type api_coreset_job = {"coreset", prepare, run};
