/* Rows that are copies of each other. A copy is no fresh draw: counted in full, copies make every
 * chance clump look certain, and the search then splits until the truncation stops it. */
#pragma once

#include "core/model/data.h"

typedef struct {
    size_t points; /* distinct rows; an estimate, to about 2%, beyond a few thousand */
    double copies; /* how many rows count as one: 1 if each counts in full */
    bool notable;  /* there are more repeats than rounding explains */
} bc_repeats;

bc_status bc_repeats_find(const bc_data *data, bc_repeats *repeats, bc_error *error);
/* Each distinct row once, in order, with its copies' weight over `repeats->copies`. If there are
 * more than 64 MiB of them, a uniform sample. */
bc_status bc_repeats_merge(const bc_data *data, const bc_repeats *repeats, bc_arena *arena,
                           bc_rows *merged, bc_error *error);
/* The bytes that those two may allocate. */
size_t bc_repeats_memory(const bc_data *data, const bc_repeats *repeats);
