/* The plain commands, each of which is about one route. */
#pragma once

#include "client/command_line/options.h"

bc_status client_run_upload(client_session *session, bc_error *error);
bc_status client_run_datasets(client_session *session, bc_error *error);
bc_status client_run_submit(client_session *session, bc_error *error);
bc_status client_run_jobs(client_session *session, bc_error *error);
bc_status client_run_status(client_session *session, bc_error *error);
bc_status client_run_result(client_session *session, bc_error *error);
bc_status client_run_get(client_session *session, bc_error *error);
bc_status client_run_cancel(client_session *session, bc_error *error);
bc_status client_run_delete(client_session *session, bc_error *error);
bc_status client_run_health(client_session *session, bc_error *error);
