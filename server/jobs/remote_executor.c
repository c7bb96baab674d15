#include "server/jobs/remote_executor.h"

#include "server/base/clock.h"

/* Results are joined in order, so those that come early are held. Both limits bound that. */
enum { MOST_OFFERED = 256, MOST_HELD_BYTES = 256 << 20 };

static const double poll_seconds = 0.2, patience_seconds = 0.5;

/* The units from `joined` to `offered` are out, each at its index modulo `room`. */
typedef struct {
    jobs_remote_executor *executor;
    const bc_runtime *runtime;
    remote_batch *batch;
    remote_unit *units;
    size_t room, offered, joined;
} window;

static void report_tasks(const window *out) {
    const bc_task_batch *tasks = out->batch->tasks;
    double done = out->joined;
    for (size_t i = out->joined; i < out->offered; i++) {
        done += out->units[i % out->room].fraction;
    }
    bc_progress(out->runtime, tasks->stage ? tasks->stage : tasks->kind->name,
                tasks->progress_from +
                    done / tasks->count * (tasks->progress_to - tasks->progress_from));
}

static bc_status watch(const window *out, const remote_unit *unit, bc_error *error) {
    jobs_remote_executor *self = out->executor;
    double since = server_now();
    while (!remote_await(self->dispatch, unit, poll_seconds)) {
        const char *hindrance;
        BC_TRY(bc_checkpoint(out->runtime, error));
        BC_TRY(remote_hindrance(self->dispatch, &hindrance, error));
        if (hindrance && server_now() - since > patience_seconds) {
            bc_progress(&self->local, hindrance, 0);
        } else if (out->batch->tasks) {
            report_tasks(out);
        } else {
            bc_progress(&self->local, self->stage, 0);
        }
    }
    bc_progress(&self->local, self->stage, 0);
    return BC_OK;
}

static bc_status await_unit(const window *out, const remote_unit *unit, bc_error *error) {
    jobs_remote_executor *self = out->executor;
    if (!remote_await(self->dispatch, unit, 0)) {
        jobs_permit_release(self->permits);
        bc_status status = watch(out, unit, error);
        jobs_permit_acquire(self->permits);
        BC_TRY(status);
    }
    if (unit->failure.status != BC_OK) {
        *error = unit->failure;
    }
    return unit->failure.status;
}

static bc_status run_window(window *out, bc_error *error) {
    remote_batch *batch = out->batch;
    remote_dispatch *dispatch = out->executor->dispatch;
    for (size_t largest = batch->result_bytes + 1; out->joined < batch->count; out->joined++) {
        size_t most = bc_min(out->room, bc_max(MOST_HELD_BYTES / largest, 2));
        for (; out->offered < bc_min(batch->count, out->joined + most); out->offered++) {
            remote_unit *next = &out->units[out->offered % out->room];
            BC_TRY(bc_checkpoint(out->runtime, error));
            BC_TRY(batch->describe(batch, out->offered, next, error));
            remote_offer(dispatch, next);
        }
        remote_unit *oldest = &out->units[out->joined % out->room];
        BC_TRY(bc_checkpoint(out->runtime, error));
        BC_TRY(await_unit(out, oldest, error));
        largest = bc_max(out->joined > 0 ? largest : 1, oldest->result.size);
        BC_TRY(batch->join(batch, out->joined, &oldest->result, error));
        remote_withdraw(dispatch, oldest);
    }
    return BC_OK;
}

static bc_status run_batch(bc_executor *base, const bc_runtime *runtime, remote_batch *batch,
                           bc_error *error) {
    window out = {(jobs_remote_executor *)base, runtime, batch,
                  .room = bc_max(bc_min(batch->count, MOST_OFFERED), 1)};
    out.units = BC_NEW(&batch->arena, remote_unit, out.room);
    BC_TRY(bc_arena_status(&batch->arena, error));
    bc_status status = run_window(&out, error);
    for (size_t i = 0; i < out.room; i++) {
        remote_withdraw(out.executor->dispatch, &out.units[i]);
    }
    return status;
}

static bc_status send_pass(bc_executor *base, const bc_pass *pass, bc_error *error) {
    jobs_remote_executor *self = (jobs_remote_executor *)base;
    remote_batch batch __attribute__((cleanup(remote_batch_free))) = {0};
    BC_TRY(remote_batch_of_pass(pass, &self->columns, &batch, error));
    remote_deal(self->dispatch, batch.first_slot, batch.count);
    return run_batch(base, pass->data->runtime, &batch, error);
}

static bc_status send_tasks(bc_executor *base, const bc_task_batch *tasks, bc_error *error) {
    remote_batch batch __attribute__((cleanup(remote_batch_free))) = {0};
    BC_TRY(remote_batch_of_tasks(tasks, &batch, error));
    return run_batch(base, tasks->runtime, &batch, error);
}

static void for_each(bc_executor *base, size_t count, void (*work)(void *context, size_t index),
                     void *context) {
    bc_executor *pool = ((jobs_remote_executor *)base)->local.executor;
    pool->for_each(pool, count, work, context);
}

static jobs_remote_executor *owner_of(bc_monitor *monitor) {
    return (jobs_remote_executor *)((char *)monitor - offsetof(jobs_remote_executor, monitor));
}

static bool proceed(bc_monitor *monitor) {
    bc_monitor *job = owner_of(monitor)->local.monitor;
    return job->proceed(job);
}

static void progress(bc_monitor *monitor, const char *stage, double fraction) {
    jobs_remote_executor *self = owner_of(monitor);
    self->stage = stage;
    bc_progress(&self->local, stage, fraction);
}

bc_runtime jobs_remote_executor_init(jobs_remote_executor *self, const bc_runtime *local,
                                     remote_dispatch *dispatch, jobs_permits *permits) {
    *self =
        (jobs_remote_executor){.base = {for_each, local->executor->threads, send_pass, send_tasks},
                               .monitor = {proceed, progress},
                               .local = *local,
                               .dispatch = dispatch,
                               .permits = permits,
                               .stage = "starting"};
    return (bc_runtime){&self->base, &self->monitor, local->memory_budget};
}

void jobs_remote_executor_free(jobs_remote_executor *self) {
    bc_arena_free(&self->columns.arena);
}
