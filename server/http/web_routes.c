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
    bc_buffer_printf(&parts, "}");
    BC_TRY(bc_buffer_status(&parts, error));
    web_compose_report(parts.bytes, &request->content);
    return http_reply(request, MHD_HTTP_OK, html_type, error);
}
