/* bcored --worker: each of its threads takes one unit at a time from its inbox in the queue. For
 * the loop thread only. */
#pragma once

#include "server/base/loop.h"
#include "server/remote/broker.h"
#include "server/worker/link.h"

typedef struct {
    remote_broker_options broker;
    worker_link_options coordinator;
    size_t threads, max_memory, max_cache;
} worker_options;

/* Runs the loop until it is stopped, and then gives unfinished work back. Waits for a coordinator
 * or a NATS that does not answer, and fails if either refuses it. */
bc_status worker_run(const worker_options *options, server_loop *loop, bc_error *error);
