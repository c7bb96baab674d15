/* The few greatest of many, in linear time and in place. */
#pragma once

#include <stddef.h>

typedef struct {
    double key; /* never NaN */
    size_t index;
} bc_ranked;

/* Moves the `leading` items with the greatest keys to the front, in no particular order. Of equal
 * keys, the lower index leads. */
void bc_rank_split(bc_ranked *items, size_t count, size_t leading);
