/* The `compare` job: loo jobs on the same rows, ranked, with their differences and stacking. */
#include "api/jobs/common_fields.h"
#include "api/jobs/saved_loo.h"
#include "api/plots/plot_file.h"
#include "core/assess/stacking.h"

#include <math.h>
#include <string.h>

typedef struct {
    const char *job;
    const json_t *result;
    api_loo_subject subject;
} entrant;

typedef struct {
    const char *type;
    bc_strings loo;
    entrant entrants[BC_MOST_STACKED]; /* best first */
    size_t rows;
} compare_job;

static const api_field fields[] = {
    API_TYPE_FIELD(compare_job),
    {"loo", API_NAMES, offsetof(compare_job, loo), .required = true},
};

static double number_of(const entrant *model, const char *key) {
    return json_number_value(json_object_get(model->result, key));
}

static bc_status open_entrant(api_job *job, const char *pointer, entrant *model, bc_error *error) {
    const json_t *spec = NULL;
    BC_TRY(api_job_open_parent(job, pointer, model->job, (const char *[]){"loo", NULL}, &spec,
                               &model->result, error));
    if (!json_is_number(json_object_get(model->result, "elpd_loo"))) {
        return BC_FAIL_FIELD(error, BC_ERR_FIELD, pointer,
                             "Job %s has no finite elpd_loo, so it is worse than any model that "
                             "has. Leave it out.",
                             model->job);
    }
    const char *prefix = bc_arena_printf(&job->arena, "In %s: ", model->job);
    BC_TRY(bc_arena_status(&job->arena, error));
    api_job_repeat_warnings(job, model->result, prefix);
    return api_loo_load_subject(job, model->job, &model->subject, error);
}

static const char *response_of(const entrant *model) {
    const json_t *resolved = json_object_get(model->result, "resolved");
    const char *response = json_string_value(json_object_get(resolved, "response"));
    return response ? response : "its columns";
}

static bc_status check_pair(const entrant *a, const entrant *b, const char *pointer,
                            bc_error *error) {
    const api_loo_subject *one = &a->subject, *other = &b->subject;
    if (strcmp(one->rows, other->rows) != 0) {
        return BC_FAIL_FIELD(error, BC_ERR_UNSUPPORTED, pointer,
                             "Jobs %s and %s scored other rows, or gave them other weights: they "
                             "have %.0f and %.0f rows. A model leaves out the rows that miss one "
                             "of its columns, so fit both to the rows that miss none.",
                             a->job, b->job, number_of(a, "rows"), number_of(b, "rows"));
    }
    bool same = strcmp(one->columns, other->columns) == 0 &&
                fabs(one->response - other->response) <= 1e-12 * one->response_size;
    if (*one->measure && *other->measure && !same) {
        return BC_FAIL_FIELD(error, BC_ERR_UNSUPPORTED, pointer,
                             "Jobs %s and %s predict another response: the values of %.100s and of "
                             "%.100s differ. Their densities cannot be compared. To compare a log "
                             "scale with the plain one, use the lognormal family.",
                             a->job, b->job, response_of(a), response_of(b));
    }
    return BC_OK;
}

static void warn_of_measures(api_job *job, const compare_job *state) {
    bool unknown = false, mass = false, density = false, mixed = false;
    for (size_t k = 0; k < state->loo.count; k++) {
        const char *measure = state->entrants[k].subject.measure;
        unknown |= !*measure;
        mass |= strcmp(measure, "mass") == 0;
        density |= strcmp(measure, "density") == 0;
        mixed |= strcmp(measure, "mixed") == 0;
    }
    if (mixed && (mass || density)) {
        bc_strings_add(&job->warnings, &job->arena,
                       "Only some of these models give a chance, and not a density, to zeros or "
                       "censored rows. Their order then depends on the response's units.");
    }
    if (unknown) {
        bc_strings_add(&job->warnings, &job->arena,
                       "A custom model does not say what it predicts. The comparison holds only if "
                       "each log-likelihood is of the same values, with all of its constants.");
    }
    if (mass && density) {
        bc_strings_add(
            &job->warnings, &job->arena,
            "Some of these models give probabilities and others densities. Those are "
            "comparable only where a density changes little from one count to the next.");
    }
}

static bc_status prepare(api_job *job, const json_t *request, bc_error *error) {
    compare_job *state = job->state = BC_NEW(&job->arena, compare_job, 1);
    BC_TRY(bc_arena_status(&job->arena, error));
    BC_TRY(api_fields_read(request, "", fields, BC_COUNT(fields), state, &job->arena, error));
    size_t count = state->loo.count;
    if (count < 2 || count > BC_MOST_STACKED) {
        return BC_FAIL_FIELD(error, BC_ERR_FIELD, "/loo",
                             "\"loo\" must list from 2 to %d loo jobs, and lists %zu.",
                             BC_MOST_STACKED, count);
    }
    entrant *ranked = state->entrants;
    for (size_t k = 0; k < count; k++) {
        char pointer[32];
        snprintf(pointer, sizeof pointer, "/loo/%zu", k);
        entrant next = {.job = state->loo.items[k]};
        BC_TRY(open_entrant(job, pointer, &next, error));
        for (size_t j = 0; j < k; j++) {
            BC_TRY(check_pair(&ranked[j], &next, pointer, error));
        }
        size_t at = k;
        for (; at && number_of(&ranked[at - 1], "elpd_loo") < number_of(&next, "elpd_loo"); at--) {
            ranked[at] = ranked[at - 1];
        }
        ranked[at] = next;
    }
    warn_of_measures(job, state);
    state->rows = (size_t)number_of(ranked, "rows");
    /* A model's records are read into a buffer, which grows by doubling. */
    job->least_memory = state->rows * ((count + 1) * sizeof(double) + 2 * sizeof(api_loo_record));
    job->memory_advice = "fewer models";
    job->spec = api_fields_write(fields, BC_COUNT(fields), state);
    return BC_OK;
}

/* Fills column k of `elpds`, and totals its difference from the first. */
static bc_status read_model(api_job *job, size_t k, double *elpds, double *weights,
                            bc_row_total *difference, bc_error *error) {
    const compare_job *state = job->state;
    size_t count = state->loo.count;
    BC_SCRATCH_BUFFER(stored);
    BC_TRY(bc_checkpoint(job->runtime, error));
    BC_TRY(api_loo_load_records(job, state->entrants[k].job, state->rows, &stored, error));
    const api_loo_record *records = (const api_loo_record *)stored.bytes;
    for (size_t i = 0; i < state->rows; i++) {
        weights[i] = records[i].weight;
        elpds[i * count + k] = records[i].elpd;
        bc_row_total_add(difference, records[i].elpd - elpds[i * count], weights[i]);
    }
    return BC_OK;
}

static json_t *entry_of(const entrant *model, const bc_row_total *difference, double share) {
    static const char *const copied[] = {"fit", "label", "elpd_loo", "se", "p_loo", "pareto_k"};
    json_t *entry = json_pack("{s:s}", "job", model->job);
    for (size_t j = 0; j < BC_COUNT(copied); j++) {
        api_set(&entry, copied[j], json_deep_copy(json_object_get(model->result, copied[j])));
    }
    api_set(&entry, "elpd_diff", api_number(fmin(difference->sum, 0)));
    api_set(&entry, "se_diff", api_number(bc_row_total_error(difference)));
    api_set(&entry, "weight", api_number(share));
    return entry;
}

static bc_status run(api_job *job, json_t **result, bc_error *error) {
    const compare_job *state = job->state;
    size_t count = state->loo.count;
    BC_SCRATCH(scratch);
    double *elpds = BC_RESERVE(&scratch, double, state->rows *count);
    double *weights = BC_RESERVE(&scratch, double, state->rows), shares[BC_MOST_STACKED];
    bc_row_total differences[BC_MOST_STACKED] = {0};
    BC_TRY(bc_arena_status(&scratch, error));
    bc_progress(job->runtime, "comparing", 0);
    for (size_t k = 0; k < count; k++) {
        BC_TRY(read_model(job, k, elpds, weights, &differences[k], error));
    }
    BC_TRY(bc_stack(elpds, weights, state->rows, count, job->runtime, shares, error));
    json_t *models = json_array();
    for (size_t k = 0; k < count; k++) {
        api_append(&models, entry_of(&state->entrants[k], &differences[k], shares[k]));
    }
    *result = json_pack("{s:I, s:{}}", "rows", (json_int_t)state->rows, "resolved");
    api_set(result, "models", models);
    BC_TRY(api_built(*result, error));
    BC_SCRATCH_BUFFER(text);
    api_plot_begin(&text, NULL);
    return api_plot_finish(job, &text, error);
}

const api_job_type api_compare_job = {.name = "compare", .prepare = prepare, .run = run};
