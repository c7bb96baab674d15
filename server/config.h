/* bcored's flags. Each has a twin in the environment, such as BCORED_DATA_DIR, which it beats. */
#pragma once

#include "core/base/arena.h"
#include "server/remote/broker.h"

#include <stdio.h>

typedef struct {
    bool help, version, verify;
    const char *backup;
    const char *listen, *data_dir, *allow_host;
    const char *token_file, *tls_cert_file, *tls_key_file;
    const char *token, *tls_cert, *tls_key; /* the files' contents */
    size_t threads, max_memory, max_upload, max_queue, max_running, max_connections, idle_timeout;

    bool worker;
    remote_broker_options nats; /* with no URL, all work stays in this process */
    const char *coordinator, *coordinator_ca;
    size_t max_cache, worker_timeout;
} server_config;

/* Fills in every default and reads the files, unless help or the version is asked for. Text is in
 * `argv`, the environment or `arena`. */
bc_status server_config_read(int argc, char **argv, bc_arena *arena, server_config *config,
                             bc_error *error);
void server_config_help(FILE *out);
