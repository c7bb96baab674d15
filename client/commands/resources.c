#include "client/commands/resources.h"

#include "client/command_line/spec.h"
#include "client/commands/deliver.h"
#include "client/commands/pieces.h"
#include "client/connection/job.h"
#include "client/connection/reply.h"
#include "client/connection/request.h"
#include "client/connection/upload.h"
#include "client/display/listing.h"

typedef void writer(bc_buffer *out, const json_t *value);

static bc_status show(client_session *session, const json_t *value, writer *put, bc_error *error) {
    BC_SCRATCH_BUFFER(summary);
    put(&summary, value);
    return client_answer(session, value, &summary, error);
}

static bc_status get_and_show(client_session *session, const char *path, writer *put,
                              bc_error *error) {
    json_auto_t *value = NULL;
    BC_TRY(client_send(session, &(client_request){.path = path}, &value, error));
    return show(session, value, put, error);
}

/* Joins all pages into one, unless --limit asks for just one. */
static bc_status list(client_session *session, const char *route, writer *put, bc_error *error) {
    BC_TRY(client_need_store(session, error));
    json_auto_t *all = json_pack("{s:[]}", "items");
    BC_TRY(api_built(all, error));
    const char *after = client_value(&session->arguments, "after");
    do {
        BC_SCRATCH_BUFFER(path);
        bc_buffer_printf(&path, "%s", route);
        client_add_query_options(session, &path, (const char *[]){"after", NULL});
        if (after) {
            client_add_query(session, &path, "after", after);
        }
        BC_TRY(bc_buffer_status(&path, error));
        json_auto_t *page = NULL;
        BC_TRY(client_send(session, &(client_request){.path = path.bytes}, &page, error));
        if (json_array_extend(json_object_get(all, "items"), json_object_get(page, "items")) != 0 ||
            json_object_set(all, "next", json_object_get(page, "next")) != 0) {
            return BC_FAIL(error, BC_ERR_INTERNAL, "Cannot read the daemon's list.");
        }
        after = json_string_value(json_object_get(all, "next"));
    } while (after && !client_value(&session->arguments, "limit"));
    return show(session, all, put, error);
}

bc_status client_run_upload(client_session *session, bc_error *error) {
    json_auto_t *dataset = NULL;
    BC_TRY(client_upload_pieces(session, &dataset, error));
    return show(session, dataset, client_put_dataset, error);
}

bc_status client_run_datasets(client_session *session, bc_error *error) {
    const char *id = session->arguments.operands[0];
    if (!id) {
        return list(session, "/v1/datasets", client_put_datasets, error);
    }
    BC_TRY(client_need_store(session, error));
    return get_and_show(session, client_path(session, "datasets", id, ""), client_put_dataset,
                        error);
}

bc_status client_run_jobs(client_session *session, bc_error *error) {
    return list(session, "/v1/jobs", client_put_jobs, error);
}

static bc_status deliver_result(client_session *session, const json_t *job, bc_error *error) {
    json_auto_t *result = NULL;
    BC_TRY(client_job_result(session, job, &result, error));
    BC_SCRATCH_BUFFER(summary);
    return client_deliver(session, job, result, &summary, error);
}

bc_status client_run_submit(client_session *session, bc_error *error) {
    const client_arguments *arguments = &session->arguments;
    BC_TRY(client_need_store(session, error));
    json_auto_t *spec = NULL, *job = NULL;
    BC_TRY(client_read_json(arguments->operands[0], &spec, error));
    BC_TRY(client_job_submit(session, spec, &job, error));
    if (!client_value(arguments, "wait") && !client_value(arguments, "local") &&
        !client_writes_files(arguments)) {
        return show(session, job, client_put_id, error);
    }
    BC_TRY(client_job_wait(session, &job, true, error));
    return deliver_result(session, job, error);
}

/* The job that the command names, once it has ended if --wait is given. */
static bc_status named_job(client_session *session, json_t **job, bc_error *error) {
    BC_TRY(client_need_store(session, error));
    BC_TRY(client_job_get(session, session->arguments.operands[0], job, error));
    return client_value(&session->arguments, "wait") ? client_job_wait(session, job, false, error)
                                                     : BC_OK;
}

bc_status client_run_status(client_session *session, bc_error *error) {
    json_auto_t *job = NULL;
    BC_TRY(named_job(session, &job, error));
    BC_TRY(show(session, job, client_put_job, error));
    if (client_value(&session->arguments, "wait") && !client_says(job, "state", "succeeded")) {
        session->exit_status = CLIENT_EXIT_FAILED;
    }
    return BC_OK;
}

bc_status client_run_result(client_session *session, bc_error *error) {
    json_auto_t *job = NULL;
    BC_TRY(named_job(session, &job, error));
    return deliver_result(session, job, error);
}

bc_status client_run_get(client_session *session, bc_error *error) {
    const client_arguments *arguments = &session->arguments;
    const char *output = client_value(arguments, "output");
    BC_TRY(client_need_store(session, error));
    return client_download(session, arguments->operands[0], arguments->operands[1],
                           output ? output : "-", error);
}

bc_status client_run_cancel(client_session *session, bc_error *error) {
    BC_TRY(client_need_store(session, error));
    json_auto_t *job = NULL;
    BC_TRY(client_job_cancel(session, session->arguments.operands[0], &job, error));
    if (client_says(job, "state", "succeeded") || client_says(job, "state", "failed")) {
        client_progress_note(&session->progress, "The job had already ended.");
    }
    return show(session, job, client_put_job, error);
}

bc_status client_run_delete(client_session *session, bc_error *error) {
    const char *id = session->arguments.operands[0];
    BC_TRY(client_need_store(session, error));
    client_request request = {
        .method = "DELETE",
        .path = client_path(session, client_is_dataset_id(id) ? "datasets" : "jobs", id, "")};
    BC_TRY(client_send(session, &request, NULL, error));
    client_progress_note(&session->progress, "Deleted %s", id);
    return BC_OK;
}

bc_status client_run_health(client_session *session, bc_error *error) {
    return get_and_show(session, "/v1/health", client_put_members, error);
}
