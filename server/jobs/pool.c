#include "server/jobs/pool.h"

#include "core/base/arena.h"
#include "server/base/clock.h"
#include "server/base/meter.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

/* Runners that wait for a permit hold a pool thread, so there are several for each permit. */
enum { POOL_THREADS_PER_PERMIT = 4 };

/* Greedy solvers send thousands of short batches. A thread with nothing to do first spins, which
 * saves a wake-up, and a runner then sleeps a while, which saves the trip through the loop. */
static const double spin_seconds = 500e-6, linger_seconds = 0.02;

typedef struct {
    bc_executor base;
    jobs_pool *pool;
    server_meter *meter; /* its owner's */
    pthread_mutex_t mutex;
    pthread_cond_t offered, finished;
    void (*work)(void *context, size_t index);
    void *context;
    size_t count;
    /* Changed under the mutex. Atomic so that a spinning thread can watch them. */
    atomic_size_t unclaimed, unfinished;
    size_t runners;      /* on their way, working or lingering */
    bool owner_sleeps;   /* without its permit, until the batch ends */
    double owner_slice;  /* comes with the permit of the runner that ends the batch */
    bool freed_by_owner; /* the last runner then frees it */
} executor;

typedef struct {
    executor *owner;
    server_call start;
    uv_work_t work;
} runner;

/* Waits briefly, unless others want the permit, for `counter` to become zero or not. */
static bool spin_until(const executor *self, const atomic_size_t *counter, bool zero) {
    double until = server_now() + spin_seconds;
    while ((atomic_load_explicit(counter, memory_order_relaxed) == 0) != zero) {
        if (jobs_permits_wanted(&self->pool->permits) || server_now() > until) {
            return false;
        }
        sched_yield();
    }
    return true;
}

typedef enum { WORKED, NOTHING_LEFT, GAVE_PERMIT } outcome;

/* Claims one index and works on it. */
static outcome work_once(executor *self) {
    pthread_mutex_lock(&self->mutex);
    outcome result = self->unclaimed > 0 ? WORKED : NOTHING_LEFT;
    if (result == WORKED) {
        size_t index = self->count - self->unclaimed--;
        pthread_mutex_unlock(&self->mutex);
        server_meter *before = server_meter_in_use();
        server_meter_use(self->meter);
        self->work(self->context, index);
        server_meter_use(before);
        pthread_mutex_lock(&self->mutex);
        if (--self->unfinished == 0 && self->owner_sleeps) {
            /* Otherwise a busy pool would put the job at the back of the line after each batch. */
            self->owner_sleeps = false;
            self->owner_slice = jobs_permit_give();
            pthread_cond_signal(&self->finished);
            result = GAVE_PERMIT;
        }
    }
    pthread_mutex_unlock(&self->mutex);
    return result;
}

static outcome work_through(executor *self) {
    outcome result;
    while ((result = work_once(self)) == WORKED) {
        jobs_permit_yield(&self->pool->permits);
    }
    return result;
}

static void help(executor *self) {
    jobs_permit_acquire(&self->pool->permits);
    do {
        if (work_through(self) == GAVE_PERMIT) {
            return;
        }
    } while (spin_until(self, &self->unclaimed, false));
    jobs_permit_release(&self->pool->permits);
}

static void unlock_or_free(executor *self) {
    bool unused = self->freed_by_owner && self->runners == 0;
    pthread_mutex_unlock(&self->mutex);
    if (unused) {
        free(self);
    }
}

static void run_runner(uv_work_t *work) {
    executor *self = ((runner *)work->data)->owner;
    pthread_mutex_lock(&self->mutex);
    for (bool lingering = true; !self->freed_by_owner && (lingering || self->unclaimed > 0);) {
        if (self->unclaimed > 0) {
            pthread_mutex_unlock(&self->mutex);
            help(self);
            pthread_mutex_lock(&self->mutex);
            lingering = true;
        } else {
            lingering =
                server_wait_until(&self->offered, &self->mutex, server_now() + linger_seconds);
        }
    }
    self->runners--;
    unlock_or_free(self);
}

static void free_runner(uv_work_t *work, int status) {
    (void)status;
    free(work->data);
}

static void queue_runner(void *context) {
    runner *added = context;
    uv_queue_work(&added->owner->pool->loop->uv, &added->work, run_runner, free_runner);
}

static void call_runners(executor *self, size_t wanted) {
    for (runner *added; self->runners < wanted && (added = malloc(sizeof *added));) {
        *added = (runner){
            .owner = self, .start = {.run = queue_runner, .context = added}, .work.data = added};
        self->runners++;
        server_loop_post(self->pool->loop, &added->start);
    }
}

static void await_runners(executor *self) {
    spin_until(self, &self->unfinished, true);
    pthread_mutex_lock(&self->mutex);
    if (self->unfinished > 0) {
        /* A runner that has yielded may need this very permit. */
        jobs_permit_release(&self->pool->permits);
        self->owner_sleeps = true;
        while (self->owner_sleeps) {
            pthread_cond_wait(&self->finished, &self->mutex);
        }
        jobs_permit_take(self->owner_slice);
    }
    pthread_mutex_unlock(&self->mutex);
}

static void for_each(bc_executor *base, size_t count, void (*work)(void *context, size_t index),
                     void *context) {
    executor *self = (executor *)base;
    pthread_mutex_lock(&self->mutex);
    self->work = work;
    self->context = context;
    self->unclaimed = self->unfinished = self->count = count;
    if (count > 1) {
        call_runners(self, bc_min(count, base->threads) - 1);
    }
    pthread_mutex_unlock(&self->mutex);
    if (count > 1) {
        pthread_cond_broadcast(&self->offered);
    }
    work_through(self);
    await_runners(self);
}

bc_executor *jobs_executor_new(jobs_pool *pool) {
    executor *self = malloc(sizeof *self);
    if (!self) {
        return NULL;
    }
    *self = (executor){.base = {.for_each = for_each, .threads = pool->threads},
                       .pool = pool,
                       .meter = server_meter_in_use(),
                       .mutex = PTHREAD_MUTEX_INITIALIZER,
                       .offered = PTHREAD_COND_INITIALIZER,
                       .finished = PTHREAD_COND_INITIALIZER};
    return &self->base;
}

void jobs_executor_free(bc_executor *base) {
    executor *self = (executor *)base;
    if (self) {
        pthread_mutex_lock(&self->mutex);
        self->freed_by_owner = true;
        pthread_cond_broadcast(&self->offered);
        unlock_or_free(self);
    }
}

static void do_nothing(uv_work_t *work) {
    (void)work;
}

void jobs_pool_init(jobs_pool *pool, server_loop *loop, size_t threads) {
    *pool = (jobs_pool){.loop = loop, .threads = threads};
    jobs_permits_init(&pool->permits, threads);
    if (threads > 1) {
        char size[24];
        snprintf(size, sizeof size, "%zu", POOL_THREADS_PER_PERMIT * threads);
        setenv("UV_THREADPOOL_SIZE", size, 1);
        /* libuv starts its threads on first use and aborts if it cannot: better now than later. */
        uv_queue_work(&loop->uv, &pool->first_use, do_nothing, NULL);
    }
}
