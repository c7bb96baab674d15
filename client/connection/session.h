/* One run of the client: its command line, and its connection to a daemon. */
#pragma once

#include "api/json.h"
#include "client/connection/local_daemon.h"
#include "client/display/progress.h"
#include "core/base/buffer.h"

#include <curl/curl.h>

enum { CLIENT_EXIT_FAILED = 1, CLIENT_EXIT_REFUSED = 2, CLIENT_EXIT_NO_DAEMON = 3 };

struct client_session {
    client_arguments arguments;
    bc_arena arena;
    client_progress progress;
    client_local_daemon local;
    CURL *curl; /* NULL until client_connect */
    const char *url, *token;
    const char *dataset; /* the id of the command's table, once it is open */
    double timeout;      /* seconds */
    bool loopback, answered;
    bool silent;               /* the daemon let the timeout pass */
    int exit_status;           /* of a failure, where its bc_status does not tell */
    const char *progress_made; /* lines of safe text to follow a failure, or NULL */
    json_t *problem;           /* the daemon's own account of the failure, or NULL */
};

/* Finds the daemon, or starts it for --local, unless that is done. */
bc_status client_connect(client_session *session, bc_error *error);
/* Refuses options that contradict each other about which daemon to use. */
bc_status client_check_daemon_options(const client_arguments *arguments, bc_error *error);
/* Whether datasets and jobs outlast this command. */
bool client_keeps_things(const client_arguments *arguments);
/* For a command that uses an earlier one's dataset or job: refuses a daemon that starts empty. */
bc_status client_need_store(const client_session *session, bc_error *error);
/* Prints `value` with --json, and otherwise `summary`. */
bc_status client_answer(client_session *session, const json_t *value, const bc_buffer *summary,
                        bc_error *error);
void client_session_free(client_session *session);
