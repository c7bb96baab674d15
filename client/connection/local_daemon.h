/* The private bcored of --local.
 *
 * A keeper process, in a session of its own, starts it and holds one end of a pipe. When the other
 * end closes, because the client is done or was killed, the keeper stops the daemon and removes
 * its folder. */
#pragma once

#include "client/command_line/arguments.h"

#include <sys/types.h>

typedef struct {
    pid_t keeper; /* or 0 */
    int lifeline;
    const char *folder, *url, *token;
} client_local_daemon;

/* Call before any thread starts. Whether or not it fails, client_local_stop must follow. */
bc_status client_local_start(client_local_daemon *daemon, const client_arguments *arguments,
                             bc_arena *arena, bc_error *error);
/* The last line that it logged, or "". */
const char *client_local_last_words(const client_local_daemon *daemon, bc_arena *arena);
/* Returns the daemon's exit status, once it and its folder are gone. */
int client_local_stop(client_local_daemon *daemon);
