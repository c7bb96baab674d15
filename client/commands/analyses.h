/* The commands that upload, submit, wait and fetch in one step. */
#pragma once

#include "client/command_line/options.h"

bc_status client_run_coreset(client_session *session, bc_error *error);
bc_status client_run_posterior(client_session *session, bc_error *error);
bc_status client_run_dpmm(client_session *session, bc_error *error);
bc_status client_run_predict(client_session *session, bc_error *error);
bc_status client_run_check(client_session *session, bc_error *error);
