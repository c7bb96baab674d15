/* The coordinator's side of NATS: a thread that keeps the queue and an inbox for each worker, and
 * sends each unit to the worker that placement.h chooses. */
#pragma once

#include "server/remote/placement.h"
#include "server/remote/queue.h"

/* What the keeper knows of a unit. Every claim in its placement starts one of these. */
typedef struct {
    remote_claim claim;
    remote_name id;
} remote_entry;

typedef struct {
    /* Never held while waiting for NATS or the disk, because the loop thread takes it. */
    pthread_mutex_t mutex;
    remote_placement placement;
    bc_error trouble; /* with the queue; zeroed while there is none */

    remote_broker broker;
    remote_queue queue;
    natsSubscription *beats;
    double timeout_seconds;
    pthread_t thread;
    pthread_cond_t woken;
    bool running, has_news, stopping;

    /* The thread's own. */
    bool has_own_queue; /* and not one that an earlier daemon left */
    double troubled_at, upkeep_due, replication_due, inboxes_due;
    bc_status warned;
    double warned_at;
} remote_keeper;

/* The keeper starts zeroed, and must not move. Stop it also after a failure. A worker that is
 * silent for `timeout_seconds` loses its units. */
bc_status remote_keeper_start(remote_keeper *self, const remote_broker_options *broker,
                              remote_name queue, size_t timeout_seconds, bc_error *error);
void remote_keeper_stop(remote_keeper *self);
/* After a change to the placement, with the mutex held. */
void remote_keeper_wake(remote_keeper *self);
