/* The work queue in NATS: a JetStream stream under the queue's name, with one consumer, its inbox,
 * for each worker. Any thread.
 *
 *     bcore.QUEUE               a worker's beat, "WORKER THREADS". With 0 threads, it leaves
 *     bcore.QUEUE.WORKER.UNIT   an offer, "UNIT ATTEMPT" */
#pragma once

#include "server/remote/broker.h"

typedef struct {
    remote_broker *broker;
    remote_name name;
} remote_queue;

typedef struct {
    remote_worker_id worker;
    size_t threads;
} remote_beat;

typedef struct {
    remote_worker_id worker;
    remote_name unit;
    uint64_t attempt; /* from 1 */
} remote_offering;

/* For the coordinator. Each fails with BC_ERR_BUSY if a later try may do better. */

typedef struct {
    size_t inboxes;
    bool unreplicated; /* in a cluster that had too few servers up */
} remote_queue_state;

/* Creates the queue unless it exists. */
bc_status remote_queue_ensure(const remote_queue *queue, remote_queue_state *state,
                              bc_error *error);
/* Does nothing while the cluster has too few servers up. */
void remote_queue_replicate(const remote_queue *queue);
bc_status remote_queue_delete(const remote_queue *queue, bc_error *error);
bc_status remote_queue_add_inbox(const remote_queue *queue, remote_beat owner, bc_error *error);
void remote_queue_remove_inbox(const remote_queue *queue, remote_worker_id owner);
/* Does not wait to learn whether it arrived. NATS drops it if the unit is still in that inbox. */
void remote_queue_offer(const remote_queue *queue, const remote_offering *offering);
/* `hear` gets each beat's message, and destroys it. */
bc_status remote_queue_listen(const remote_queue *queue, natsMsgHandler hear, void *context,
                              natsSubscription **subscription, bc_error *error);
bool remote_beat_read(const natsMsg *message, remote_beat *beat);

/* For a worker. */

void remote_queue_beat(const remote_queue *queue, remote_beat beat);
/* BC_ERR_NOT_FOUND until the coordinator has heard the worker's beat. */
bc_status remote_queue_subscribe(const remote_queue *queue, remote_worker_id worker,
                                 natsSubscription **subscription, bc_error *error);
/* Leaves `worker` as it is. */
bool remote_offering_read(const natsMsg *message, remote_offering *offering);
