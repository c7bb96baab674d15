/* The commands that work on a fit: one that is stored, or one that they make first. */
#pragma once

#include "client/command_line/options.h"

bc_status client_run_loo(client_session *session, bc_error *error);
bc_status client_run_compare(client_session *session, bc_error *error);
bc_status client_run_effects(client_session *session, bc_error *error);
bc_status client_run_predictive_check(client_session *session, bc_error *error);
