#include "server/worker/cache.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

/* A shard starts with its hash. */
static int by_hash(const void *a, const void *b) {
    return strcmp(((const remote_name *)a)->text, ((const remote_name *)b)->text);
}

static void drop(worker_cache *cache, worker_shard *shard) {
    tdelete(shard, &cache->by_hash, by_hash);
    cache->size -= shard->bytes ? sizeof *shard + shard->size : 0;
    free(shard->bytes);
    free(shard);
}

static void trim(worker_cache *cache, size_t limit) {
    for (worker_shard *oldest = TAILQ_FIRST(&cache->idle); oldest && cache->size > limit;) {
        worker_shard *next = TAILQ_NEXT(oldest, link);
        TAILQ_REMOVE(&cache->idle, oldest, link);
        drop(cache, oldest);
        oldest = next;
    }
}

void worker_cache_init(worker_cache *cache, size_t limit) {
    *cache = (worker_cache){.mutex = PTHREAD_MUTEX_INITIALIZER, .limit = limit};
    TAILQ_INIT(&cache->idle);
}

void worker_cache_free(worker_cache *cache) {
    trim(cache, 0);
}

static worker_shard *find_or_add(worker_cache *cache, const remote_name *hash) {
    worker_shard **found = tfind(hash, &cache->by_hash, by_hash);
    if (found) {
        if ((*found)->holders++ == 0) {
            TAILQ_REMOVE(&cache->idle, *found, link);
        }
        return *found;
    }
    worker_shard *added = malloc(sizeof *added);
    if (added) {
        *added = (worker_shard){.hash = *hash, .fetching = PTHREAD_MUTEX_INITIALIZER, .holders = 1};
    }
    if (added && !tsearch(added, &cache->by_hash, by_hash)) {
        free(added);
        return NULL;
    }
    return added;
}

static bc_status fill(worker_cache *cache, worker_shard *shard, worker_fetch *fetch, void *context,
                      bc_error *error) {
    const bc_buffer *fetched = NULL;
    BC_TRY(fetch(context, shard->hash.text, &fetched, error));
    if (strcmp(remote_hash(fetched->bytes, fetched->size).text, shard->hash.text) != 0) {
        return BC_FAIL(error, BC_ERR_CORRUPT,
                       "Shard %s did not match its hash: it was damaged on its way, or on the "
                       "coordinator's disk.",
                       shard->hash.text);
    }
    shard->bytes = malloc(fetched->size);
    if (!shard->bytes) {
        return BC_FAIL_MEMORY(error);
    }
    shard->size = fetched->size;
    memcpy(shard->bytes, fetched->bytes, shard->size);
    pthread_mutex_lock(&cache->mutex);
    cache->size += sizeof *shard + shard->size;
    trim(cache, cache->limit);
    cache->peak = bc_max(cache->peak, cache->size);
    pthread_mutex_unlock(&cache->mutex);
    return BC_OK;
}

bc_status worker_cache_hold(worker_cache *cache, const remote_name *hash, worker_fetch *fetch,
                            void *context, worker_shard **held, bc_error *error) {
    pthread_mutex_lock(&cache->mutex);
    worker_shard *shard = find_or_add(cache, hash);
    pthread_mutex_unlock(&cache->mutex);
    if (!shard) {
        return BC_FAIL_MEMORY(error);
    }
    pthread_mutex_lock(&shard->fetching);
    bc_status status = shard->bytes ? BC_OK : fill(cache, shard, fetch, context, error);
    pthread_mutex_unlock(&shard->fetching);
    if (status == BC_OK) {
        *held = shard;
    } else {
        worker_cache_release(cache, shard);
    }
    return status;
}

void worker_cache_release(worker_cache *cache, worker_shard *shard) {
    pthread_mutex_lock(&cache->mutex);
    if (--shard->holders == 0 && shard->bytes) {
        TAILQ_INSERT_TAIL(&cache->idle, shard, link);
        trim(cache, cache->limit);
    } else if (shard->holders == 0) {
        drop(cache, shard);
    }
    pthread_mutex_unlock(&cache->mutex);
}
