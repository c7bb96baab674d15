/* From numbers to positions, in constant time. */
#pragma once

#include "core/base/arena.h"

#include <string.h>

typedef struct {
    const double *numbers;
    size_t count;
    /* A position + 1, or 0. Whole numbers that lie close together are at their distance from
     * `least`. Others are hashed, with open addressing. */
    const uint32_t *slots;
    size_t slot_count;
    bool direct;
    double least;
    bool repeats; /* some number has two positions */
} bc_number_index;

/* Keeps `numbers`, of which NaNs are left out. A failure marks the arena. */
bc_number_index bc_number_index_of(const double *numbers, size_t count, bc_arena *arena);
/* Sets out[i] to the position of values[i]: NaN if that is NaN, and -1 if it has none or two.
 * Takes at most BC_CHUNK_ROWS. */
void bc_number_index_find(const bc_number_index *index, size_t count, const double *values,
                          double *out);

static inline size_t bc_number_hash(double value) {
    uint64_t bits;
    value += 0; /* -0 becomes 0 */
    memcpy(&bits, &value, sizeof bits);
    bits = (bits ^ (bits >> 32)) * 0x9E3779B97F4A7C15U;
    return ((bits ^ (bits >> 32)) * 0x9E3779B97F4A7C15U) >> 32;
}
