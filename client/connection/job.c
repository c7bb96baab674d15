#include "client/connection/job.h"

#include "client/connection/interrupt.h"
#include "client/connection/random_text.h"
#include "client/connection/reply.h"
#include "client/connection/request.h"

#include <unistd.h>

/* A job outlives a restart of its daemon, so a lost connection is tried again for this long. */
enum { RECONNECT_SECONDS = 30 };

bc_status client_job_submit(client_session *session, const json_t *spec, json_t **job,
                            bc_error *error) {
    const char *key = client_value(&session->arguments, "idempotency-key");
    if (key && (!*key || strpbrk(key, "\r\n"))) {
        return CLIENT_FAIL_USAGE(error, "--idempotency-key takes one line of text.");
    }
    /* libcurl sends a request again if a reused connection dies, which must not start two jobs. */
    if (!key) {
        BC_TRY(client_random_text(&session->arena, &key, error));
    }
    /* Only the reply tells which job Ctrl-C must cancel. */
    client_request request = {.path = "/v1/jobs",
                              .header =
                                  bc_arena_printf(&session->arena, "Idempotency-Key: %s", key),
                              .body = spec,
                              .uninterruptible = client_keeps_things(&session->arguments)};
    return client_send(session, &request, job, error);
}

bc_status client_job_get(client_session *session, const char *id, json_t **job, bc_error *error) {
    return client_send(session, &(client_request){.path = client_path(session, "jobs", id, "")},
                       job, error);
}

bc_status client_job_cancel(client_session *session, const char *id, json_t **job,
                            bc_error *error) {
    client_request request = {.method = "POST",
                              .path = client_path(session, "jobs", id, "/cancel"),
                              .uninterruptible = true};
    return client_send(session, &request, job, error);
}

static bool is_active(const json_t *job) {
    return client_says(job, "state", "queued") || client_says(job, "state", "running");
}

static void show_progress(client_session *session, const json_t *job) {
    const json_t *progress = json_object_get(job, "progress");
    const char *stage = client_text_at(progress, "stage");
    char label[sizeof session->progress.stage];
    snprintf(label, sizeof label, "%s: %s", client_text_at(job, "type"),
             *stage ? stage : client_text_at(job, "state"));
    client_progress_show(&session->progress, label, client_number_at(progress, "fraction"), "");
}

static bc_status follow(client_session *session, const char *id, json_t **job, bc_error *error) {
    bool has_bar = session->progress.terminal && !session->progress.quiet;
    client_request poll = {.path =
                               client_path(session, "jobs", id, has_bar ? "?wait=0.2" : "?wait=2")};
    for (int failures = 0; is_active(*job);) {
        json_t *newer = NULL;
        bc_status status = client_send(session, &poll, &newer, error);
        bool lost = session->exit_status == CLIENT_EXIT_NO_DAEMON || status == BC_ERR_BUSY;
        if (status == BC_OK) {
            json_decref(*job);
            *job = newer;
            failures = 0;
            if (is_active(newer)) {
                show_progress(session, newer);
            }
        } else if (lost && !session->silent && !session->local.keeper &&
                   failures++ < RECONNECT_SECONDS) {
            client_forget_failure(session);
            client_progress_show(&session->progress, "waiting for the daemon", NAN, "");
            sleep(1);
        } else {
            return status;
        }
    }
    return BC_OK;
}

bc_status client_job_wait(client_session *session, json_t **job, bool own, bc_error *error) {
    const char *id = bc_arena_printf(&session->arena, "%s", client_text_at(*job, "id"));
    BC_TRY(bc_arena_status(&session->arena, error));
    bc_status status = follow(session, id, job, error);
    if (status != BC_OK && own && client_interrupted()) {
        status = client_job_cancel(session, id, NULL, error);
        if (status == BC_OK) {
            return BC_FAIL(error, BC_ERR_CANCELLED, "Interrupted. Job %s is cancelled.", id);
        }
    }
    if (session->exit_status == CLIENT_EXIT_NO_DAEMON && !session->local.keeper) {
        client_progress_note(&session->progress,
                             "Job %s goes on once the daemon is back. `bcore-client result %s "
                             "--wait` fetches it.",
                             id, id);
    }
    return status;
}

bc_status client_job_outcome(client_session *session, const json_t *job, bc_error *error) {
    if (is_active(job) || client_says(job, "state", "succeeded")) {
        return BC_OK;
    }
    session->exit_status = CLIENT_EXIT_FAILED;
    json_t *problem = json_object_get(job, "error");
    if (client_says(job, "state", "failed") && json_is_object(problem)) {
        return client_take_problem(session, problem, error);
    }
    return BC_FAIL(error, BC_ERR_CANCELLED, "Job %s was %s.", client_text_at(job, "id"),
                   client_text_at(job, "state"));
}

bc_status client_job_result(client_session *session, const json_t *job, json_t **result,
                            bc_error *error) {
    const char *id = client_text_at(job, "id");
    if (is_active(job)) {
        return BC_FAIL(error, BC_ERR_CONFLICT, "Job %s is still %s. Add --wait to wait for it.", id,
                       client_text_at(job, "state"));
    }
    BC_TRY(client_job_outcome(session, job, error));
    client_request request = {.path = client_path(session, "jobs", id, "/result")};
    return client_send(session, &request, result, error);
}

bc_status client_job_run(client_session *session, const json_t *spec, json_t **job, json_t **result,
                         bc_error *error) {
    BC_TRY(client_job_submit(session, spec, job, error));
    BC_TRY(client_job_wait(session, job, true, error));
    return client_job_result(session, *job, result, error);
}
