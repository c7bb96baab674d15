/* Telling the user why a command failed. */
#pragma once

#include "client/connection/session.h"

/* The cause, its place, and the options of `command` that stand for the API's fields which the
 * daemon named. `command` is NULL if the words are not the daemon's. */
void client_put_failure(bc_buffer *out, const client_command *command, const bc_error *error);
/* Prints it, with --json also as a problem document, and gives the exit status. */
int client_report_failure(client_session *session, const bc_error *error);
