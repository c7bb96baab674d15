/* A partitioner orders the rows by sampling without replacement, each in proportion to its rate.
 * That order is cut into parts of equal length. */
#pragma once

#include "core/select/selector.h"

typedef struct {
    const char *name;
    /* rates[i] ≥ 0 for each row of the chunk. NULL if all are equal, which is a shuffle. */
    void (*rates)(const bc_selection_problem *problem, const bc_rows *chunk, double *rates,
                  double *work);
} bc_partitioner;

/* "random" or "ml"; NULL for any other name. */
const bc_partitioner *bc_partitioner_named(const char *name);
bool bc_partitioner_needs_parameters(const bc_partitioner *partitioner);

/* Part `index` of `total` things shared among `count`. The first parts get the remainder. */
static inline size_t bc_share_of(size_t total, size_t count, size_t index) {
    return total / count + (index < total % count);
}

/* Copies the problem's rows into `count` parts in `arena`, each in the data's order. */
bc_status bc_partition_rows(const bc_partitioner *partitioner, const bc_selection_problem *problem,
                            size_t count, bc_arena *arena, bc_rows *parts, bc_error *error);
/* Bytes a row that it needs besides, and frees on return. */
enum { BC_PARTITION_SCRATCH_BYTES = 20 };
