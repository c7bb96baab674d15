/* The bound on numerical work: a thread computes only while it holds one of `--threads` permits.
 * They are handed out first come, first served, and given up after a slice if others wait, so that
 * a long job cannot starve a short one. Any thread, which holds at most one. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/queue.h>

typedef struct {
    pthread_mutex_t mutex;
    size_t free;
    atomic_size_t waiting;
    STAILQ_HEAD(, jobs_waiter) waiters;
} jobs_permits;

void jobs_permits_init(jobs_permits *permits, size_t count);
void jobs_permit_acquire(jobs_permits *permits);
/* Also before any long wait, such as for the disk or the network. */
void jobs_permit_release(jobs_permits *permits);
/* Goes to the back of the line if this thread has a permit, its slice is over and others wait. */
void jobs_permit_yield(jobs_permits *permits);
bool jobs_permits_wanted(const jobs_permits *permits);

/* Passing a permit to a known thread: one gives what is left of its slice, the other takes it. */
double jobs_permit_give(void);
void jobs_permit_take(double slice);
