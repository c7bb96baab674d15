/* Starting a job and following it. Each `job` and `result` given back is a new reference. */
#pragma once

#include "client/connection/session.h"

bc_status client_job_submit(client_session *session, const json_t *spec, json_t **job,
                            bc_error *error);
bc_status client_job_get(client_session *session, const char *id, json_t **job, bc_error *error);
/* Shows progress, and replaces `*job` until it has ended. Ctrl-C cancels a job that is `own`. */
bc_status client_job_wait(client_session *session, json_t **job, bool own, bc_error *error);
/* The failure of a job that failed or was cancelled. */
bc_status client_job_outcome(client_session *session, const json_t *job, bc_error *error);
bc_status client_job_result(client_session *session, const json_t *job, json_t **result,
                            bc_error *error);
/* Submits, waits, and fetches the result. */
bc_status client_job_run(client_session *session, const json_t *spec, json_t **job, json_t **result,
                         bc_error *error);
bc_status client_job_cancel(client_session *session, const char *id, json_t **job, bc_error *error);
