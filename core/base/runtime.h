/* What the core borrows from its host: threads, a monitor and a memory budget. A zeroed runtime
 * runs everything on the calling thread, unwatched and with no budget. */
#pragma once

#include "core/base/error.h"

#include <stdbool.h>
#include <stddef.h>

struct bc_pass;
struct bc_task_batch;
struct bc_runtime;

typedef struct bc_executor {
    /* Calls `work` once for each index below `count`, in any order and at the same time, and
     * returns when all have ended. Cannot fail. Never called from inside `work`. */
    void (*for_each)(struct bc_executor *self, size_t count,
                     void (*work)(void *context, size_t index), void *context);
    size_t threads;
    /* Optional: run on other machines, to the same numbers. See core/model/pass.h and task.h. */
    bc_status (*send_pass)(struct bc_executor *self, const struct bc_pass *pass, bc_error *error);
    bc_status (*send_tasks)(struct bc_executor *self, const struct bc_task_batch *batch,
                            bc_error *error);
} bc_executor;

typedef struct bc_monitor {
    /* Any thread, often. False once the job is cancelled. The host may pause the caller here to
     * give other jobs their slice, so hold no lock. */
    bool (*proceed)(struct bc_monitor *self);
    /* Optional; any thread. `stage` is a string literal, and `fraction` is of the whole job. */
    void (*progress)(struct bc_monitor *self, const char *stage, double fraction);
} bc_monitor;

typedef struct bc_runtime {
    bc_executor *executor;
    bc_monitor *monitor;
    size_t memory_budget; /* bytes that this job may allocate, or 0 for no bound */
} bc_runtime;

/* BC_ERR_CANCELLED once the job is cancelled. Long loops call it every few milliseconds. */
bc_status bc_checkpoint(const bc_runtime *runtime, bc_error *error);
void bc_progress(const bc_runtime *runtime, const char *stage, double fraction);

/* Runs `work` for each index on this machine's threads, and gives the failure with the lowest
 * index. Results must not depend on which indices run together. */
typedef bc_status bc_work(void *context, size_t index, bc_error *error);
bc_status bc_for_each(const bc_runtime *runtime, size_t count, bc_work *work, void *context,
                      bc_error *error);

/* For code that is already on the executor: the same runtime, with its work done inline. */
bc_runtime bc_runtime_inline(const bc_runtime *runtime);
size_t bc_runtime_threads(const bc_runtime *runtime);
