#include "core/model/task.h"

#include <math.h>
#include <stdatomic.h>

enum { PROGRESS_STEPS = 10000 };

typedef struct {
    const bc_task_batch *batch;
    atomic_size_t steps; /* of all tasks */
} running_batch;

/* Turns one task's progress into the batch's. */
typedef struct {
    bc_monitor monitor;
    running_batch *running;
    size_t steps;
} task_monitor;

static bool task_proceeds(bc_monitor *self) {
    bc_monitor *outer = ((task_monitor *)self)->running->batch->runtime->monitor;
    return !outer || outer->proceed(outer);
}

static void task_progressed(bc_monitor *self, const char *stage, double fraction) {
    task_monitor *task = (task_monitor *)self;
    const bc_task_batch *batch = task->running->batch;
    size_t steps = (size_t)(fmin(fmax(fraction, 0), 1) * PROGRESS_STEPS);
    if (steps > task->steps) {
        size_t gained = steps - task->steps;
        size_t total = atomic_fetch_add(&task->running->steps, gained) + gained;
        double done = (double)total / PROGRESS_STEPS / batch->count;
        task->steps = steps;
        bc_progress(batch->runtime, batch->stage ? batch->stage : stage,
                    batch->progress_from + done * (batch->progress_to - batch->progress_from));
    }
}

static bc_status run_task(void *context, size_t index, bc_error *error) {
    running_batch *running = context;
    const bc_task_batch *batch = running->batch;
    bc_task *task = &batch->tasks[index];
    task_monitor watcher = {{task_proceeds, task_progressed}, running, 0};
    bc_runtime runtime = bc_runtime_inline(batch->runtime);
    runtime.monitor = &watcher.monitor;
    bc_data data = {.model = batch->model, .runtime = &runtime, .rows = task->rows};
    bc_reader input = {task->input, task->input_size, false};
    BC_TRY(batch->kind->run(&data, input, &task->output, error));
    task_progressed(&watcher.monitor, batch->kind->name, 1);
    return bc_buffer_status(&task->output, error);
}

bc_status bc_tasks_run(const bc_task_batch *batch, bc_error *error) {
    bc_executor *executor = batch->runtime->executor;
    if (batch->stage) {
        bc_progress(batch->runtime, batch->stage, batch->progress_from);
    }
    if (executor && executor->send_tasks) {
        return executor->send_tasks(executor, batch, error);
    }
    running_batch running = {batch, 0};
    return bc_for_each(batch->runtime, batch->count, run_task, &running, error);
}
