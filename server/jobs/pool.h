/* The executor on libuv's thread pool. A job's own thread works through each batch, and runners on
 * the pool join in as permits allow, so a batch ends even if no runner ever comes. */
#pragma once

#include "core/base/runtime.h"
#include "server/base/loop.h"
#include "server/jobs/permits.h"

typedef struct {
    server_loop *loop;
    size_t threads;
    jobs_permits permits;
    uv_work_t first_use;
} jobs_pool;

/* On the loop thread, before any other thread starts: it sets UV_THREADPOOL_SIZE. The pool must
 * outlive the loop. */
void jobs_pool_init(jobs_pool *pool, server_loop *loop, size_t threads);

/* One job's executor, or NULL if memory ran out. for_each is for one thread at a time, which holds
 * a permit and is not the loop thread. Its work counts on the meter that is in use here. */
bc_executor *jobs_executor_new(jobs_pool *pool);
void jobs_executor_free(bc_executor *base);
