/* A task is one partition or one chain: a pure function of rows in memory and an input. Tasks run
 * at the same time, and the passes inside one run inline. */
#pragma once

#include "core/model/data.h"

typedef struct {
    const char *name; /* unique, so that another machine can find the kind */
    bc_status (*run)(const bc_data *data, bc_reader input, bc_buffer *output, bc_error *error);
} bc_task_kind;

typedef struct {
    const bc_rows *rows;
    const void *input; /* no pointers inside; aligned for doubles */
    size_t input_size;
    bc_buffer output; /* the caller frees it, also after a failure */
} bc_task;

typedef struct bc_task_batch {
    const bc_task_kind *kind;
    const bc_model *model;
    const bc_runtime *runtime;
    bc_task *tasks;
    size_t count;
    /* The job's progress moves between these fractions with the mean of the tasks' own. */
    const char *stage;
    double progress_from, progress_to;
} bc_task_batch;

bc_status bc_tasks_run(const bc_task_batch *batch, bc_error *error);
