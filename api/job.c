#include "api/job.h"

#include "api/fields.h"
#include "api/stage_clock.h"
#include "api/unicode.h"

#include <stdlib.h>
#include <string.h>

/* What a job holds whatever its type: its model, names, plots and result. */
enum { COMMON_BYTES = 512 << 10 };

static size_t with_common(size_t bytes) {
    return bc_min(bytes, SIZE_MAX - COMMON_BYTES) + COMMON_BYTES;
}

static bc_status find_type(api_job *job, bc_error *error) {
    if (!json_is_object(job->request)) {
        return BC_FAIL(error, BC_ERR_FIELD, "A job must be a JSON object.");
    }
    const char *name = json_string_value(json_object_get(job->request, "type"));
    if (!name) {
        return BC_FAIL_FIELD(error, BC_ERR_FIELD, "/type",
                             "\"type\" is required, and is a string such as \"coreset\".");
    }
    bc_strings names = {0};
    for (const api_job_type *const *type = api_job_types; *type; type++) {
        if (strcmp((*type)->name, name) == 0) {
            job->type = *type;
            return BC_OK;
        }
        bc_strings_add(&names, &job->arena, "%s", (*type)->name);
    }
    BC_TRY(bc_arena_status(&job->arena, error));
    return api_fail_choice(error, "/type", "job type", name, names.items, names.count);
}

/* Users know their file by its lines, and the core knows only rows. */
static bc_status with_line(const api_job *job, bc_status status, bc_error *error) {
    if (status != BC_OK && job->dataset && error->row >= 0 && error->line == 0 &&
        error->row < job->dataset->table.rows) {
        bc_error unseen; /* the first failure is the one to tell */
        (void)job->dataset->line_of(job->dataset, error->row, &error->line, &unseen);
    }
    return status;
}

static bc_status prepare(api_job *job, bc_error *error) {
    BC_TRY(api_built(job->request, error));
    bc_status status = find_type(job, error);
    if (!job->type) {
        return status;
    }
    BC_TRY(with_line(job, job->type->prepare(job, job->request, error), error));
    BC_TRY(bc_arena_status(&job->arena, error));
    BC_TRY(api_built(job->spec, error));
    job->wanted_memory = with_common(bc_max(job->wanted_memory, job->least_memory));
    job->least_memory = with_common(job->least_memory);
    size_t budget = job->runtime->memory_budget;
    if (budget > 0 && job->least_memory > budget) {
        return BC_FAIL(error, BC_ERR_NEEDS_MEMORY,
                       "This job needs about %zu MiB, and the daemon allows %zu MiB. Start bcored "
                       "with a larger --max-memory, or ask for %s.",
                       (job->least_memory >> 20) + 1, budget >> 20,
                       job->memory_advice ? job->memory_advice : "less");
    }
    return BC_OK;
}

bc_status api_job_prepare(json_t *request, api_host *host, const bc_runtime *runtime, api_job **job,
                          bc_error *error) {
    double started = api_now();
    api_job *fresh = malloc(sizeof *fresh);
    *job = NULL;
    if (!fresh) {
        return BC_FAIL_MEMORY(error);
    }
    *fresh = (api_job){.host = host, .runtime = runtime, .request = api_json_composed(request)};
    bc_status status = prepare(fresh, error);
    if (status != BC_OK) {
        api_job_free(fresh);
        return status;
    }
    fresh->runtime = NULL;
    fresh->prepare_seconds = api_now() - started;
    *job = fresh;
    return BC_OK;
}

bc_status api_job_run(api_job *job, const char *id, const bc_runtime *runtime, json_t **result,
                      bc_error *error) {
    api_stage_clock clock;
    api_stage_clock_start(&clock, runtime->monitor, job->prepare_seconds);
    bc_runtime timed = *runtime;
    timed.monitor = &clock.monitor;
    timed.memory_budget -= timed.memory_budget > COMMON_BYTES ? COMMON_BYTES : 0;
    job->runtime = &timed;
    job->id = id;
    json_auto_t *own = NULL;
    bc_status status = with_line(job, job->type->run(job, &own, error), error);
    json_auto_t *timings = api_stage_clock_stop(&clock);
    job->runtime = NULL;
    *result = NULL;
    BC_TRY(status);
    BC_TRY(bc_arena_status(&job->arena, error));

    json_auto_t *whole = json_pack("{s:s, s:s}", "job", id, "type", job->type->name);
    if (json_object_update(whole, own) != 0) {
        return BC_FAIL_MEMORY(error);
    }
    api_set(&whole, "warnings", api_strings(&job->warnings));
    api_set(&whole, "files", api_strings(&job->files));
    api_set(&whole, "timings", json_incref(timings));
    *result = json_incref(whole);
    return api_built(*result, error);
}

void api_job_free(api_job *job) {
    if (job) {
        json_decref(job->request);
        json_decref(job->spec);
        bc_arena_free(&job->arena);
        free(job);
    }
}

/* An id in the body that names nothing makes the body wrong; the route itself was found. */
static bc_status at_field(bc_status status, const char *pointer, bc_error *error) {
    if (status == BC_ERR_NOT_FOUND || status == BC_ERR_CONFLICT) {
        return BC_FAIL_FIELD(error, BC_ERR_FIELD, pointer, "%s", error->detail);
    }
    return status;
}

bc_status api_job_open_dataset(api_job *job, const char *pointer, const char *id, bc_error *error) {
    return at_field(job->host->open_dataset(job->host, id, &job->dataset, error), pointer, error);
}

bc_status api_job_open_parent(api_job *job, const char *pointer, const char *id,
                              const char *const *types, const json_t **spec, const json_t **result,
                              bc_error *error) {
    BC_TRY(at_field(job->host->open_job(job->host, id, spec, result, error), pointer, error));
    const char *type = json_string_value(json_object_get(*spec, "type"));
    BC_SCRATCH_BUFFER(wanted);
    for (const char *const *allowed = types; *allowed; allowed++) {
        if (type && strcmp(type, *allowed) == 0) {
            return BC_OK;
        }
        bc_buffer_printf(&wanted, "%s%s", allowed == types ? "" : " or ", *allowed);
    }
    BC_TRY(bc_buffer_status(&wanted, error));
    return BC_FAIL_FIELD(error, BC_ERR_FIELD, pointer, "Job %s is a %s job. Name a %s job.", id,
                         type ? type : "different", wanted.bytes);
}

void api_job_repeat_warnings(api_job *job, const json_t *result, const char *prefix) {
    const json_t *warnings = json_object_get(result, "warnings");
    for (size_t i = 0; i < json_array_size(warnings); i++) {
        const char *warning = json_string_value(json_array_get(warnings, i));
        bc_strings_add(&job->warnings, &job->arena, "%s%s", prefix, warning ? warning : "");
    }
}
