#include "core/base/runtime.h"

#include <stdatomic.h>

bc_status bc_checkpoint(const bc_runtime *runtime, bc_error *error) {
    if (runtime->monitor && !runtime->monitor->proceed(runtime->monitor)) {
        return BC_FAIL(error, BC_ERR_CANCELLED, "The job was cancelled.");
    }
    return BC_OK;
}

void bc_progress(const bc_runtime *runtime, const char *stage, double fraction) {
    if (runtime->monitor && runtime->monitor->progress) {
        runtime->monitor->progress(runtime->monitor, stage, fraction);
    }
}

typedef struct {
    const bc_runtime *runtime;
    bc_work *work;
    void *context;
    atomic_size_t failed_at; /* the lowest index that failed */
    atomic_flag writing;     /* guards `error` */
    bc_error *error;
} spread_work;

static void run_index(void *context, size_t index) {
    spread_work *spread = context;
    bc_error error;
    if (index > atomic_load(&spread->failed_at) ||
        (bc_checkpoint(spread->runtime, &error) == BC_OK &&
         spread->work(spread->context, index, &error) == BC_OK)) {
        return;
    }
    while (atomic_flag_test_and_set(&spread->writing)) {
    }
    if (index < atomic_load(&spread->failed_at)) {
        atomic_store(&spread->failed_at, index);
        *spread->error = error;
    }
    atomic_flag_clear(&spread->writing);
}

bc_status bc_for_each(const bc_runtime *runtime, size_t count, bc_work *work, void *context,
                      bc_error *error) {
    spread_work spread = {runtime, work, context, SIZE_MAX, ATOMIC_FLAG_INIT, error};
    if (runtime->executor && count > 1) {
        runtime->executor->for_each(runtime->executor, count, run_index, &spread);
    } else {
        for (size_t i = 0; i < count; i++) {
            run_index(&spread, i);
        }
    }
    return atomic_load(&spread.failed_at) == SIZE_MAX ? BC_OK : error->status;
}

bc_runtime bc_runtime_inline(const bc_runtime *runtime) {
    bc_runtime alone = *runtime;
    alone.executor = NULL;
    return alone;
}

size_t bc_runtime_threads(const bc_runtime *runtime) {
    return runtime->executor && runtime->executor->threads > 1 ? runtime->executor->threads : 1;
}
