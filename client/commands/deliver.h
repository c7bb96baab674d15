/* Handing a job's result to the user: its files, and its summary. */
#pragma once

#include "client/connection/session.h"

/* Refuses, before any work, what -o, --report and --save could not write. */
bc_status client_check_outputs(const client_arguments *arguments, bc_error *error);
bool client_writes_files(const client_arguments *arguments);
bc_status client_download(client_session *session, const char *job, const char *name,
                          const char *path, bc_error *error);
/* Writes every file of a result, and result.json, into `folder`, which is made if need be. */
bc_status client_save_all(client_session *session, const json_t *result, const char *folder,
                          bc_error *error);
/* Prints `summary` and then the job's own, or the result's JSON, and writes the files asked for. */
bc_status client_deliver(client_session *session, const json_t *job, const json_t *result,
                         bc_buffer *summary, bc_error *error);
