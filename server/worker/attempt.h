/* One attempt at a unit of work, from asking for its order to posting its result or failure. */
#pragma once

#include "server/worker/cache.h"
#include "server/worker/link.h"

typedef enum {
    WORKER_SETTLED,  /* the coordinator has its result or failure, or no longer wants it */
    WORKER_DECLINED, /* through no fault of the unit's, so the attempt does not count */
    WORKER_FAILED    /* another attempt may do better */
} worker_outcome;

/* `number` counts from 1. The last attempt's failure fails the job. */
worker_outcome worker_attempt(worker_link *link, worker_cache *cache, size_t memory_budget,
                              const char *unit, uint64_t number);
