/* Distributed coresets (Omelyusik and Panov 2023): cut the rows into partitions, select in each at
 * the same time, and merge. */
#pragma once

#include "core/select/selector.h"

typedef struct bc_partitioner bc_partitioner;

/* "random" or "ml"; NULL for any other name. */
const bc_partitioner *bc_partitioner_named(const char *name);
bool bc_partitioner_needs_parameters(const bc_partitioner *partitioner);

typedef enum { BC_MERGE_REFIT, BC_MERGE_UNION } bc_merge;

typedef struct {
    const bc_partitioner *partitioner;
    size_t count; /* at most the size and the number of rows */
    bc_merge merge;
} bc_partitioning;

bc_status bc_select_partitioned(const bc_selector *selector, const bc_partitioning *partitioning,
                                const bc_selection_problem *problem, bc_arena *arena,
                                bc_selection *selection, bc_error *error);

/* As a selector's `memory`, with `threads` partitions running at once. */
void bc_partitioned_memory(const bc_selector *selector, const bc_partitioning *partitioning,
                           const bc_model *model, size_t size, size_t length, size_t threads,
                           size_t *least, size_t *wanted);
