/* Sorting draws, in time that is linear in their number. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    double value;
    size_t place; /* where it was */
} bc_placed;

/* The `count` values, none of them NaN, in ascending order. `work` has room for 2 × count. */
void bc_sort_placed(const double *values, size_t count, uint64_t *work, bc_placed *sorted);
