#include "api/fields.h"
#include "api/job.h"
#include "api/plots/plots.h"
#include "server/base/log.h"
#include "server/http/routes.h"

#include <string.h>

static bc_status reply_accepted(void *context, const json_t *job, bc_error *error) {
    http_request *request = context;
    request->content.size = 0;
    http_reply_header(request, MHD_HTTP_HEADER_LOCATION, "/v1/jobs/%s",
                      json_string_value(json_object_get(job, "id")));
    return http_reply_json(request, MHD_HTTP_ACCEPTED, job, error);
}

bc_status http_job_submit(http_request *request, bc_error *error) {
    const char *key = http_header(request, "Idempotency-Key");
    if (key && (!*key || strlen(key) > SERVER_MAX_NAME_BYTES)) {
        return BC_FAIL(error, BC_ERR_FIELD, "An Idempotency-Key must have 1 to %d bytes.",
                       SERVER_MAX_NAME_BYTES);
    }
    json_auto_t *spec = NULL;
    BC_TRY(http_body_json(request, &spec, error));
    return jobs_submit(request->service->jobs, spec, key, (jobs_receipt){reply_accepted, request},
                       error);
}

bc_status http_jobs_list(http_request *request, bc_error *error) {
    store_page page;
    BC_TRY(http_query_page(request, &page, error));
    page.state = http_query(request, "state");
    bc_strings states = {.items = (const char **)store_state_names, .count = STORE_STATE_COUNT};
    if (page.state && bc_strings_find(&states, page.state) < 0) {
        return api_fail_choice(error, "", "state", server_escape(page.state).text,
                               store_state_names, STORE_STATE_COUNT);
    }
    json_auto_t *list = NULL;
    BC_TRY(jobs_list(request->service->jobs, &page, &list, error));
    return http_reply_json(request, MHD_HTTP_OK, list, error);
}

static bool is_active(http_request *request) {
    return jobs_is_active(request->service->jobs, request->arguments[0]);
}

bc_status http_job_peek(http_request *request, bc_error *error) {
    double seconds = 0;
    BC_TRY(http_query_number(request, "wait", 0, SERVER_MAX_WAIT_SECONDS, false, &seconds, error));
    if (http_wait(request, is_active, seconds)) {
        return BC_OK;
    }
    json_auto_t *job = jobs_peek(request->service->jobs, request->arguments[0]);
    return job ? http_reply_json(request, MHD_HTTP_OK, job, error) : BC_OK;
}

bc_status http_job_get(http_request *request, bc_error *error) {
    json_auto_t *job = NULL;
    BC_TRY(jobs_get(request->service->jobs, request->arguments[0], &job, error));
    return http_reply_json(request, MHD_HTTP_OK, job, error);
}

bc_status http_job_cancel(http_request *request, bc_error *error) {
    BC_TRY(jobs_cancel(request->service->jobs, request->arguments[0], error));
    return http_job_get(request, error);
}

bc_status http_job_delete(http_request *request, bc_error *error) {
    BC_TRY(store_delete(request->service->store, STORE_JOB, request->arguments[0], error));
    return http_reply(request, MHD_HTTP_NO_CONTENT, NULL, error);
}

bc_status http_job_result(http_request *request, bc_error *error) {
    BC_TRY(store_job_result_text(request->service->store, request->arguments[0], &request->content,
                                 error));
    bc_buffer_append(&request->content, "\n", 1);
    return http_reply(request, MHD_HTTP_OK, "application/json", error);
}

static const char *type_of_file(const char *name) {
    static const struct {
        const char *ending, *type;
    } types[] = {{".csv", "text/csv; charset=utf-8"}, {".json", "application/json"}};
    const char *ending = strrchr(name, '.');
    for (size_t i = 0; ending && i < BC_COUNT(types); i++) {
        if (strcmp(ending, types[i].ending) == 0) {
            return types[i].type;
        }
    }
    return "text/plain; charset=utf-8";
}

/* Only what the result lists is served: the folder also holds the job's own state. */
static bc_status check_listed(store *data, const char *id, const char *name, bc_error *error) {
    json_auto_t *result = NULL;
    BC_TRY(store_job_result(data, id, &result, error));
    const json_t *files = json_object_get(result, "files");
    BC_SCRATCH_BUFFER(names);
    for (size_t i = 0; i < json_array_size(files); i++) {
        const char *listed = json_string_value(json_array_get(files, i));
        if (listed && strcmp(listed, name) == 0) {
            return BC_OK;
        }
        bc_buffer_printf(&names, "%s%s", i ? ", " : "", listed ? listed : "");
    }
    BC_TRY(bc_buffer_status(&names, error));
    return BC_FAIL(error, BC_ERR_NOT_FOUND, "The job has no file \"%.80s\". It has %s.",
                   server_escape(name).text, names.bytes ? names.bytes : "none");
}

bc_status http_job_file(http_request *request, bc_error *error) {
    store *data = request->service->store;
    const char *id = request->arguments[0], *name = request->arguments[1];
    bool raw = false;
    BC_TRY(http_query_flag(request, "raw", &raw, error));
    BC_TRY(check_listed(data, id, name, error));
    http_reply_header(request, MHD_HTTP_HEADER_CONTENT_DISPOSITION, "inline; filename=\"%s\"",
                      name);
    if (strcmp(name, API_REPORT_FILE) == 0) {
        return http_job_report(request, error);
    }
    char raw_name[HTTP_ARGUMENT_BYTES + sizeof API_RAW_SUFFIX];
    snprintf(raw_name, sizeof raw_name, "%s" API_RAW_SUFFIX, name);
    BC_TRY(raw ? store_job_has_file(data, id, raw_name, &raw, error) : BC_OK);
    store_file file;
    BC_TRY(store_job_file_open(data, id, raw ? raw_name : name, &file, error));
    return http_reply_file(request, &file, type_of_file(name), error);
}
