/* A pass, or a batch of tasks, as units of work: the coordinator's half of protocol.h. */
#pragma once

#include "core/model/pass.h"
#include "core/model/task.h"
#include "server/remote/dispatch.h"

/* The hashes of one job's columns, each of which is worked out once. Starts zeroed. */
typedef struct {
    bc_arena arena;
    struct remote_column *first;
} remote_columns;

typedef struct remote_batch {
    size_t count;
    size_t first_slot;   /* of a pass: see placement.h */
    size_t result_bytes; /* a guess at one unit's, until the first has come */
    /* Each is called for the units in order. `join` may take over the result. */
    bc_status (*describe)(struct remote_batch *self, size_t index, remote_unit *unit,
                          bc_error *error);
    bc_status (*join)(struct remote_batch *self, size_t index, bc_buffer *result, bc_error *error);

    const bc_pass *pass;
    const bc_task_batch *tasks;
    bc_arena arena;
    bc_buffer setting_text;
    bc_buffer setting, input, values; /* of remote_shard: the latest unit's */
    int64_t unit_rows;
    struct remote_column **columns; /* those that the pass uses */
    size_t column_count;
} remote_batch;

/* Free the batch also after a failure. */
bc_status remote_batch_of_pass(const bc_pass *pass, remote_columns *known, remote_batch *batch,
                               bc_error *error);
bc_status remote_batch_of_tasks(const bc_task_batch *tasks, remote_batch *batch, bc_error *error);
void remote_batch_free(remote_batch *batch);
