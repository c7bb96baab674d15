#include "core/model/design/number_index.h"

#include "core/base/rows.h"
#include "core/base/simd.h"

#include <math.h>

/* Up to this many numbers, comparing with each is faster than a look-up. */
enum { FEW_NUMBERS = 8 };
/* Marks the slot of a number that has two positions. */
enum { REPEATED = 1 << 30 };

static size_t slot_for(const bc_number_index *index, double value) {
    if (index->direct) {
        return (size_t)(value - index->least);
    }
    for (size_t hash = bc_number_hash(value);; hash++) {
        size_t at = hash & (index->slot_count - 1), held = index->slots[at] % REPEATED;
        if (!held || index->numbers[held - 1] == value) {
            return at;
        }
    }
}

bc_number_index bc_number_index_of(const double *numbers, size_t count, bc_arena *arena) {
    double least = INFINITY, most = -INFINITY;
    bool whole = true;
    for (size_t n = 0; n < count; n++) {
        least = fmin(least, numbers[n]);
        most = fmax(most, numbers[n]);
        whole &= isnan(numbers[n]) || numbers[n] == floor(numbers[n]);
    }
    bc_number_index index = {numbers, count, .slot_count = 16, .least = least};
    while (index.slot_count < 4 * count) {
        index.slot_count *= 2;
    }
    index.direct = whole && least <= most && most - least < 2 * (double)index.slot_count;
    index.slot_count = index.direct ? (size_t)(most - least) + 1 : index.slot_count;
    uint32_t *slots = BC_NEW(arena, uint32_t, index.slot_count);
    index.slots = slots;
    for (size_t n = 0; n < count && slots; n++) {
        if (!isnan(numbers[n])) {
            uint32_t *slot = &slots[slot_for(&index, numbers[n])];
            index.repeats |= *slot != 0;
            *slot = *slot ? *slot | REPEATED : (uint32_t)n + 1;
        }
    }
    return index;
}

BC_KERNEL static void find_among_few(const bc_number_index *index, size_t count,
                                     const double *values, double *out) {
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        out[i] = values[i] * 0 - 1;
    }
    for (size_t n = 0; n < index->count; n++) {
        double number = index->numbers[n], position = (double)n;
#pragma omp simd
        for (size_t i = 0; i < count; i++) {
            double before = out[i];
            out[i] = values[i] == number ? position : before;
        }
    }
}

static double position_in(uint32_t slot) {
    return slot < REPEATED ? (double)slot - 1 : -1;
}

/* In three loops, as the look-up would keep the others from being vectorised. */
BC_KERNEL static void find_directly(const bc_number_index *index, size_t count,
                                    const double *values, double *out) {
    double least = index->least, span = (double)index->slot_count;
    int32_t found[BC_CHUNK_ROWS];
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        double distance = values[i] - least;
        bool within = (distance >= 0) & (distance < span);
        found[i] = (int32_t)(within ? distance : 0);
        out[i] = least + found[i] == values[i] ? 1 : values[i] * 0;
    }
    for (size_t i = 0; i < count; i++) {
        found[i] = (int32_t)index->slots[found[i]];
    }
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        out[i] = out[i] * (found[i] < REPEATED ? found[i] : 0) - 1;
    }
}

void bc_number_index_find(const bc_number_index *index, size_t count, const double *values,
                          double *out) {
    if (index->count <= FEW_NUMBERS && !index->repeats) {
        find_among_few(index, count, values, out);
    } else if (index->direct) {
        find_directly(index, count, values, out);
    } else {
        for (size_t i = 0; i < count; i++) {
            __builtin_prefetch(&index->slots[bc_number_hash(values[i]) & (index->slot_count - 1)]);
        }
        for (size_t i = 0; i < count; i++) {
            out[i] = values[i] * 0 + position_in(index->slots[slot_for(index, values[i])]);
        }
    }
}
