/* Threads for work that waits: on the disk, the catalogue or the compute pool. Each call gets a
 * thread at once, so none queues behind a slow one. The limits on connections and running jobs
 * bound their number, and idle ones retire. */
#pragma once

#include "core/base/error.h"
#include "server/base/call.h"

typedef struct server_threads server_threads;

bc_status server_threads_new(server_threads **threads, bc_error *error);
/* Any thread. If the system has no thread to give, the call waits for a busy one. */
void server_threads_run(server_threads *threads, server_call *call);
/* Waits for every call to end. */
void server_threads_free(server_threads *threads);
