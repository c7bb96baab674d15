/* The connection to NATS, and the work queue on it. A queue is a JetStream stream and its one
 * consumer, both under the queue's name. Any thread, but for opening and closing. */
#pragma once

#include "server/remote/protocol.h"

#include <nats/nats.h>

typedef struct {
    const char *url; /* may hold a user and password, or a token */
    const char *creds_file, *ca_file, *cert_file, *key_file;
} remote_broker_options;

typedef struct {
    natsConnection *connection;
    jsCtx *jetstream;
    const char *address; /* the URL without its secrets */
} remote_broker;

/* Fails if NATS refuses us. If it only cannot be reached, libnats keeps trying, as it does after
 * any break. Close the broker also after a failure. One to a process. */
bc_status remote_broker_open(const remote_broker_options *options, remote_broker *broker,
                             bc_error *error);
void remote_broker_close(remote_broker *broker);
/* BC_ERR_BUSY while it is not connected, and BC_ERR_WORKER once NATS has refused us for good. */
bc_status remote_broker_status(const remote_broker *broker, bc_error *error);

/* Creates the queue unless it exists. A unit of which nothing is heard for `timeout_seconds` goes
 * to another worker. */
bc_status remote_queue_ensure(const remote_broker *broker, const char *queue,
                              size_t timeout_seconds, bc_error *error);
void remote_queue_delete(const remote_broker *broker, const char *queue);
/* Does not wait to learn whether it arrived. NATS drops it if the unit is still in the queue. */
void remote_queue_offer(const remote_broker *broker, const char *queue, const char *unit);
bc_status remote_queue_subscribe(const remote_broker *broker, const char *queue,
                                 natsSubscription **subscription, bc_error *error);
