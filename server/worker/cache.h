/* Shards in memory, by hash. Those unused for longest go first, and none while it is held. Any
 * thread. */
#pragma once

#include "server/remote/protocol.h"

#include <pthread.h>
#include <sys/queue.h>

typedef struct worker_shard {
    remote_name hash;
    void *bytes; /* aligned as by malloc; NULL until it is fetched */
    size_t size;

    pthread_mutex_t fetching;
    size_t holders;
    TAILQ_ENTRY(worker_shard) link;
} worker_shard;

typedef struct {
    pthread_mutex_t mutex;
    void *by_hash;                   /* a tree, for tsearch */
    TAILQ_HEAD(, worker_shard) idle; /* longest unused first */
    size_t limit, size, peak;        /* in bytes */
} worker_cache;

/* Points `bytes` at the shard, until its next call. */
typedef bc_status worker_fetch(void *context, const char *hash, const bc_buffer **bytes,
                               bc_error *error);

void worker_cache_init(worker_cache *cache, size_t limit);
/* Once no shard is held. */
void worker_cache_free(worker_cache *cache);
/* Fetches the shard unless the cache has it or another thread is fetching it. BC_ERR_CORRUPT if
 * what comes has another hash. */
bc_status worker_cache_hold(worker_cache *cache, const remote_name *hash, worker_fetch *fetch,
                            void *context, worker_shard **held, bc_error *error);
void worker_cache_release(worker_cache *cache, worker_shard *shard);
