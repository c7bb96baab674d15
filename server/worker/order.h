/* Carrying out an order: the worker's half of server/remote/protocol.h. */
#pragma once

#include "server/worker/cache.h"

typedef struct {
    const bc_runtime *runtime; /* with a budget */
    worker_cache *cache;
    worker_fetch *fetch;
    void *context;
} worker_means;

bc_status worker_order_run(json_t *order, const worker_means *means, bc_buffer *result,
                           bc_error *error);
