/* The routes that workers use. server/remote/protocol.h describes what they carry. */
#include "api/problem.h"
#include "server/http/routes.h"

#include <string.h>

/* So no body is read for a unit that is not wanted. */
bc_status http_work_admit(http_request *request, bc_error *error) {
    remote_dispatch *dispatch = request->service->dispatch;
    if (!dispatch) {
        return BC_FAIL(error, BC_ERR_CONFLICT,
                       "This daemon sends no work to workers. Start it with --nats.");
    }
    bool names_unit = strchr(request->route->path, '{') != NULL;
    return names_unit ? remote_note_progress(dispatch, request->arguments[0], 0, error) : BC_OK;
}

bc_status http_work_greet(http_request *request, bc_error *error) {
    json_auto_t *greeting = json_object();
    remote_stamp(&greeting);
    api_set(&greeting, "queue", json_string(remote_queue_name(request->service->dispatch)));
    return http_reply_json(request, MHD_HTTP_OK, greeting, error);
}

/* 0 if the request names none. */
static bc_status read_worker(const http_request *request, remote_worker_id *worker,
                             bc_error *error) {
    double number = 0;
    BC_TRY(http_query_number(request, "worker", 1, 0x1p53, true, &number, error));
    *worker = (remote_worker_id)number;
    return BC_OK;
}

bc_status http_work_order(http_request *request, bc_error *error) {
    remote_worker_id worker;
    BC_TRY(read_worker(request, &worker, error));
    BC_TRY(remote_read_order(request->service->dispatch, request->arguments[0], worker,
                             &request->content, error));
    return http_reply(request, MHD_HTTP_OK, "application/json", error);
}

bc_status http_work_shard(http_request *request, bc_error *error) {
    BC_TRY(remote_read_shard(request->service->dispatch, request->arguments[0],
                             request->arguments[1], &request->content, error));
    return http_reply(request, MHD_HTTP_OK, "application/octet-stream", error);
}

bc_status http_work_progress(http_request *request, bc_error *error) {
    double fraction = 0;
    BC_TRY(http_query_number(request, "fraction", 0, 1, false, &fraction, error));
    BC_TRY(
        remote_note_progress(request->service->dispatch, request->arguments[0], fraction, error));
    return http_reply(request, MHD_HTTP_NO_CONTENT, NULL, error);
}

bc_status http_work_result(http_request *request, bc_error *error) {
    BC_TRY(
        remote_end(request->service->dispatch, request->arguments[0], &request->body, NULL, error));
    return http_reply(request, MHD_HTTP_NO_CONTENT, NULL, error);
}

/* Only a fault of the job's own keeps its code. */
static bc_status status_named(const char *code) {
    for (bc_status status = BC_OK; status < BC_STATUS_COUNT; status++) {
        if (remote_is_jobs_fault(status) && strcmp(api_problem_code(status), code) == 0) {
            return status;
        }
    }
    return BC_ERR_WORKER;
}

bc_status http_work_failure(http_request *request, bc_error *error) {
    json_auto_t *problem = NULL;
    BC_TRY(http_body_json(request, &problem, error));
    const char *code, *detail, *pointer = "", *column = "";
    json_int_t row = -1;
    if (json_unpack(problem, "{s:s, s:s, s?s, s?s, s?I}", "code", &code, "detail", &detail,
                    "pointer", &pointer, "column", &column, "row", &row) != 0) {
        return BC_FAIL(error, BC_ERR_FIELD, "Send a problem, with its \"code\" and \"detail\".");
    }
    bc_error failure;
    bc_error_set(&failure, status_named(code), pointer, row, column, "%s", detail);
    remote_worker_id worker;
    BC_TRY(read_worker(request, &worker, error));
    remote_dispatch *dispatch = request->service->dispatch;
    BC_TRY(worker ? remote_retry(dispatch, request->arguments[0], worker, error)
                  : remote_end(dispatch, request->arguments[0], NULL, &failure, error));
    return http_reply(request, MHD_HTTP_NO_CONTENT, NULL, error);
}
