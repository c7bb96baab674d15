/* Carrying out an order: the worker's half of server/remote/protocol.h. */
#pragma once

#include "server/worker/cache.h"

/* One thread's latest setting. With many levels, restoring it takes longer than a unit does. Starts
 * zeroed. */
typedef struct {
    json_t *hashes; /* or NULL */
    bc_arena arena;
    remote_setting restored;
} worker_setting;

void worker_setting_free(worker_setting *setting);

typedef struct {
    const bc_runtime *runtime; /* with a budget */
    worker_cache *cache;
    worker_setting *setting;
    worker_fetch *fetch;
    void *context;
} worker_means;

bc_status worker_order_run(json_t *order, const worker_means *means, bc_buffer *result,
                           bc_error *error);
