/* A radix sort on a short key leaves few values out of order, and those are then compared. */
#include "core/infer/ordering.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

/* An item is a key of two digits, above the value's place. */
enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS, PLACE_BITS = 64 - 2 * DIGIT_BITS };
enum { LONGEST_INSERTION = 16 };

/* The leading bits of a float, arranged to ascend with it. */
static uint64_t key_of(double value) {
    value = value > FLT_MAX ? FLT_MAX : value < -FLT_MAX ? -FLT_MAX : value;
    float rounded = (float)value;
    uint32_t bits;
    memcpy(&bits, &rounded, sizeof bits);
    bits ^= (0U - (bits >> 31)) | 0x80000000U;
    return bits >> (32 - 2 * DIGIT_BITS);
}

static void distribute(const uint64_t *from, size_t count, unsigned shift, uint32_t *counts,
                       uint64_t *to) {
    uint32_t before = 0;
    for (size_t digit = 0; digit < DIGITS; digit++) {
        uint32_t own = counts[digit];
        counts[digit] = before;
        before += own;
    }
    for (size_t i = 0; i < count; i++) {
        to[counts[(from[i] >> shift) % DIGITS]++] = from[i];
    }
}

static int by_value(const void *a, const void *b) {
    double x = ((const bc_placed *)a)->value, y = ((const bc_placed *)b)->value;
    return (x > y) - (x < y);
}

static void sort_run(bc_placed *run, size_t count) {
    if (count > LONGEST_INSERTION) {
        qsort(run, count, sizeof *run, by_value);
        return;
    }
    for (size_t i = 1; i < count; i++) {
        bc_placed moved = run[i];
        size_t at = i;
        for (; at > 0 && run[at - 1].value > moved.value; at--) {
            run[at] = run[at - 1];
        }
        run[at] = moved;
    }
}

void bc_sort_placed(const double *values, size_t count, uint64_t *work, bc_placed *sorted) {
    uint32_t low[DIGITS] = {0}, high[DIGITS] = {0};
    for (size_t i = 0; i < count; i++) {
        /* From a typical value, so that the key's bits go to the spread and not the location. */
        uint64_t key = key_of(values[i] - values[count / 2]);
        work[i] = key << PLACE_BITS | i;
        low[key % DIGITS]++;
        high[key / DIGITS]++;
    }
    distribute(work, count, PLACE_BITS, low, work + count);
    distribute(work + count, count, PLACE_BITS + DIGIT_BITS, high, work);
    for (size_t i = 0; i < count; i++) {
        size_t place = work[i] % ((uint64_t)1 << PLACE_BITS);
        sorted[i] = (bc_placed){values[place], place};
    }
    for (size_t i = 1; i < count; i++) {
        if (sorted[i].value < sorted[i - 1].value) {
            uint64_t key = work[i] >> PLACE_BITS;
            size_t first = i;
            while (first > 0 && work[first - 1] >> PLACE_BITS == key) {
                first--;
            }
            while (i + 1 < count && work[i + 1] >> PLACE_BITS == key) {
                i++;
            }
            sort_run(sorted + first, i + 1 - first);
        }
    }
}
