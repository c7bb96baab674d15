/* Distributed coresets (Omelyusik and Panov 2023): cut the rows into partitions, select in each at
 * the same time, and merge. */
#pragma once

#include "core/model/task.h"
#include "core/select/partitioner.h"

typedef enum { BC_MERGE_REFIT, BC_MERGE_UNION } bc_merge;

typedef struct {
    const bc_partitioner *partitioner;
    size_t count; /* at most the size and the number of rows */
    bc_merge merge;
} bc_partitioning;

/* With BC_MERGE_REFIT the problem needs a projection, whatever the selector. */
bc_status bc_select_partitioned(const bc_selector *selector, const bc_partitioning *partitioning,
                                const bc_selection_problem *problem, bc_arena *arena,
                                bc_selection *selection, bc_error *error);

/* As a selector's `memory`. The least runs one partition at a time, and the most `threads`. */
void bc_partitioned_memory(const bc_selector *selector, const bc_partitioning *partitioning,
                           const bc_model *model, size_t size, size_t length, size_t threads,
                           size_t *least, size_t *wanted);

extern const bc_task_kind bc_partition_task;
