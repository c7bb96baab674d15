/* The executor that sends a job's passes over a table, and its tasks, to workers. All else stays on
 * the pool. */
#pragma once

#include "server/jobs/permits.h"
#include "server/remote/batch.h"

typedef struct {
    bc_executor base;
    bc_monitor monitor;
    bc_runtime local;
    remote_dispatch *dispatch;
    jobs_permits *permits;       /* of which the job's thread holds one, unless it waits */
    _Atomic(const char *) stage; /* the job's own, to return to after a wait */
    remote_columns columns;
} jobs_remote_executor;

/* Gives `local` with `self` in the place of its executor and monitor. */
bc_runtime jobs_remote_executor_init(jobs_remote_executor *self, const bc_runtime *local,
                                     remote_dispatch *dispatch, jobs_permits *permits);
void jobs_remote_executor_free(jobs_remote_executor *self);
