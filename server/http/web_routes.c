#include "api/plots/plots.h"
#include "server/http/routes.h"
#include "server/web/pages.h"

static const char html_type[] = "text/html; charset=utf-8";

static bc_status reply_document(http_request *request, const web_document *document,
                                bc_error *error) {
    http_reply_header(request, MHD_HTTP_HEADER_CONTENT_SECURITY_POLICY, "%s", document->policy);
    bc_buffer_printf(&request->content, "%s", document->html);
    return http_reply(request, MHD_HTTP_OK, html_type, error);
}

bc_status http_web_page(http_request *request, bc_error *error) {
    return reply_document(request, &web_page, error);
}

bc_status http_web_reference(http_request *request, bc_error *error) {
    return reply_document(request, &web_reference, error);
}

static bc_status add_sources(store *data, const json_t *job, json_t **sources, bc_error *error);

/* Adds the job with this id, if it is one and was not deleted, and those that it rests on. */
static bc_status add_source(store *data, const char *id, json_t **sources, bc_error *error) {
    if (!id || json_object_get(*sources, id)) {
        return BC_OK;
    }
    json_auto_t *source = NULL;
    bc_status status = store_get(data, STORE_JOB, id, &source, error);
    if (status != BC_OK) {
        return status == BC_ERR_NOT_FOUND ? BC_OK : status;
    }
    api_set(sources, id, json_incref(source));
    return add_sources(data, source, sources, error);
}

/* server/web/common/lineage.js follows the same fields. Each is an id, or a list of them. */
static bc_status add_sources(store *data, const json_t *job, json_t **sources, bc_error *error) {
    static const char *const fields[] = {"coreset", "fit", "loo"};
    for (size_t f = 0; f < BC_COUNT(fields); f++) {
        const json_t *ids = json_object_get(json_object_get(job, "spec"), fields[f]);
        BC_TRY(add_source(data, json_string_value(ids), sources, error));
        for (size_t i = 0; i < json_array_size(ids); i++) {
            BC_TRY(add_source(data, json_string_value(json_array_get(ids, i)), sources, error));
        }
    }
    return api_built(*sources, error);
}

/* The members that say where the job came from: its sources, and its coreset's result. */
static bc_status append_origins(store *data, const json_t *job, bc_buffer *parts, bc_error *error) {
    json_auto_t *sources = json_object();
    BC_TRY(add_sources(data, job, &sources, error));
    bc_buffer_printf(parts, ",\"sources\":");
    BC_TRY(store_dump(sources, parts, error));
    const char *id = json_string_value(json_object_get(json_object_get(job, "spec"), "coreset"));
    if (!id || !json_object_get(sources, id)) {
        return BC_OK;
    }
    json_auto_t *coreset = NULL;
    BC_TRY(store_job_result(data, id, &coreset, error));
    json_object_del(coreset, "indices");
    json_object_del(coreset, "weights");
    bc_buffer_printf(parts, ",\"coreset\":");
    return store_dump(coreset, parts, error);
}

bc_status http_job_report(http_request *request, bc_error *error) {
    store *data = request->service->store;
    const char *id = request->arguments[0];
    json_auto_t *job = NULL;
    BC_SCRATCH_BUFFER(parts);
    BC_TRY(store_get(data, STORE_JOB, id, &job, error));
    bc_buffer_printf(&parts, "{\"job\":");
    BC_TRY(store_dump(job, &parts, error));
    bc_buffer_printf(&parts, ",\"result\":");
    BC_TRY(store_job_result_text(data, id, &parts, error));
    bc_buffer_printf(&parts, ",\"plots\":");
    BC_TRY(store_job_file_read(data, id, API_PLOTS_FILE, &parts, error));
    BC_TRY(append_origins(data, job, &parts, error));
    bc_buffer_printf(&parts, "}");
    BC_TRY(bc_buffer_status(&parts, error));
    web_compose_report(parts.bytes, &request->content);
    return http_reply(request, MHD_HTTP_OK, html_type, error);
}
