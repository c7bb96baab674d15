#include "core/select/rank.h"

#include <stdbool.h>

static bool leads(bc_ranked a, bc_ranked b) {
    return a.key > b.key || (a.key == b.key && a.index < b.index);
}

static void swap(bc_ranked *a, bc_ranked *b) {
    bc_ranked kept = *a;
    *a = *b;
    *b = kept;
}

/* Quickselect. */
void bc_rank_split(bc_ranked *items, size_t count, size_t leading) {
    size_t low = 0, high = count;
    while (low < leading && leading < high) {
        bc_ranked *pivot = &items[high - 1];
        swap(&items[low + (high - low) / 2], pivot);
        size_t ahead = low;
        for (size_t i = low; i < high - 1; i++) {
            if (leads(items[i], *pivot)) {
                swap(&items[i], &items[ahead++]);
            }
        }
        swap(&items[ahead], pivot);
        if (ahead < leading) {
            low = ahead + 1;
        } else {
            high = ahead;
        }
    }
}
