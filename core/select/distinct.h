/* Rows with the same values, counted as one: the first of them, with the weight of all. */
#pragma once

#include "core/model/data.h"

typedef struct {
    size_t count;
    int64_t *positions; /* in the data, ascending */
    double *weights;
} bc_distinct;

/* Bytes a row: those that stay in the arena, and those that are freed on return. */
enum { BC_DISTINCT_BYTES = 16, BC_DISTINCT_SCRATCH_BYTES = 20 };

bc_status bc_distinct_find(const bc_data *data, bc_arena *arena, bc_distinct *distinct,
                           bc_error *error);
