#include "server/jobs/permits.h"

#include "server/base/clock.h"

#include <time.h>

static const double slice_seconds = 0.02, reschedule_seconds = 200e-6;

struct jobs_waiter {
    pthread_cond_t turn;
    bool served;
    STAILQ_ENTRY(jobs_waiter) link;
};

/* When this thread's slice is over, or 0 if it holds no permit. */
static _Thread_local double slice_end;

void jobs_permits_init(jobs_permits *permits, size_t count) {
    *permits = (jobs_permits){.mutex = PTHREAD_MUTEX_INITIALIZER, .free = count};
    STAILQ_INIT(&permits->waiters);
}

void jobs_permit_acquire(jobs_permits *permits) {
    pthread_mutex_lock(&permits->mutex);
    if (permits->free > 0) {
        permits->free--;
    } else {
        struct jobs_waiter waiter = {.turn = PTHREAD_COND_INITIALIZER};
        STAILQ_INSERT_TAIL(&permits->waiters, &waiter, link);
        permits->waiting++;
        while (!waiter.served) {
            pthread_cond_wait(&waiter.turn, &permits->mutex);
        }
        pthread_cond_destroy(&waiter.turn);
    }
    pthread_mutex_unlock(&permits->mutex);
    slice_end = server_now() + slice_seconds;
}

void jobs_permit_release(jobs_permits *permits) {
    slice_end = 0;
    pthread_mutex_lock(&permits->mutex);
    struct jobs_waiter *next = STAILQ_FIRST(&permits->waiters);
    if (next) {
        STAILQ_REMOVE_HEAD(&permits->waiters, link);
        permits->waiting--;
        next->served = true;
        pthread_cond_signal(&next->turn);
    } else {
        permits->free++;
    }
    pthread_mutex_unlock(&permits->mutex);
}

bool jobs_permits_wanted(const jobs_permits *permits) {
    return atomic_load_explicit(&permits->waiting, memory_order_relaxed) > 0;
}

/* Linux sees that a thread's turn is over at a tick, up to 4 ms later, or when it brings the
 * thread's CPU clock up to date. So reading that clock lets a waiting reply run sooner. Unlike
 * sched_yield or a lower priority, it gives away none of the job's share of a busy machine. */
static void let_the_kernel_reschedule(double now) {
    static _Thread_local double due;
    if (now > due) {
        struct timespec used;
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
        due = now + reschedule_seconds;
    }
}

void jobs_permit_yield(jobs_permits *permits) {
    double now = server_now();
    let_the_kernel_reschedule(now);
    if (jobs_permits_wanted(permits) && slice_end > 0 && now > slice_end) {
        jobs_permit_release(permits);
        jobs_permit_acquire(permits);
    }
}

double jobs_permit_give(void) {
    double slice = slice_end;
    slice_end = 0;
    return slice;
}

void jobs_permit_take(double slice) {
    slice_end = slice;
}
