/* The connection to NATS. Any thread, but for opening and closing. */
#pragma once

#include "server/remote/protocol.h"

#include <nats/nats.h>
#include <pthread.h>

enum { REMOTE_WAIT_MILLISECONDS = 2000 };

typedef struct {
    const char *url; /* see address.h */
    const char *creds_file, *ca_file, *cert_file, *key_file;
} remote_broker_options;

typedef struct {
    natsConnection *connection;
    jsCtx *jetstream;
    const char *address; /* the URLs without their secrets */

    bc_arena arena;
    natsOptions *settings;
    pthread_mutex_t mutex; /* for the rest */
    bc_error denial, absence;
    double denied_at, probe_due;
    natsStatus probed;
} remote_broker;

/* Fails if NATS refuses us. If it only cannot be reached, libnats keeps trying, as it does after
 * any break. The broker must not move. Close it also after a failure. One to a process. */
bc_status remote_broker_open(const remote_broker_options *options, remote_broker *broker,
                             bc_error *error);
void remote_broker_close(remote_broker *broker);
bool remote_broker_is_connected(const remote_broker *broker);
/* BC_ERR_BUSY while NATS cannot be reached, and BC_ERR_WORKER while it refuses us, or denies us a
 * subject. May wait for NATS. */
bc_status remote_broker_status(remote_broker *broker, bc_error *error);
/* Why this thread's last call to libnats failed. */
const char *remote_broker_reason(natsStatus status);

#define NATS_TRY(call)                                                                             \
    do {                                                                                           \
        natsStatus nats_tried_ = (call);                                                           \
        if (nats_tried_ != NATS_OK) {                                                              \
            return nats_tried_;                                                                    \
        }                                                                                          \
    } while (0)
