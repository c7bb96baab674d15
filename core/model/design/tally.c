#include "core/model/design/tally.h"

#include <math.h>

/* Past this many entries, a tally is too large for the cache. */
enum { CACHED_ENTRIES = 1 << 15 };

static bc_tally_entry *entry_for(const bc_tally *tally, double value) {
    for (size_t at = bc_number_hash(value);; at++) {
        bc_tally_entry *entry = &tally->entries[at & (tally->capacity - 1)];
        if (entry->value == value || !entry->rows) {
            return entry;
        }
    }
}

static void tally_entry(bc_tally *tally, bc_tally_entry more, bc_arena *arena) {
    if ((tally->capacity > CACHED_ENTRIES ? 2 : 4) * tally->count >= tally->capacity) {
        bc_tally larger = {.capacity = bc_max(32, 4 * tally->capacity)};
        larger.entries = BC_NEW(arena, bc_tally_entry, larger.capacity);
        if (!larger.entries) {
            return;
        }
        bc_tally_join(&larger, tally, SIZE_MAX, arena);
        *tally = larger;
    }
    bc_tally_entry *entry = entry_for(tally, more.value);
    if (entry->rows) {
        entry->rows += more.rows;
    } else {
        *entry = more;
        tally->count++;
    }
}

void bc_tally_add(bc_tally *tally, const double *values, const bc_row_subset *rows, size_t most,
                  bc_arena *arena) {
    for (size_t i = 0; i < rows->count && tally->capacity > CACHED_ENTRIES; i++) {
        __builtin_prefetch(&tally->entries[bc_number_hash(values[i]) & (tally->capacity - 1)]);
    }
    for (size_t i = 0; i < rows->count && tally->count <= most; i++) {
        double value = values[i] + 0; /* -0 becomes 0 */
        bc_tally_entry *entry = tally->capacity > 0 ? entry_for(tally, value) : NULL;
        if (entry && entry->rows) {
            entry->rows++;
        } else {
            tally_entry(tally, (bc_tally_entry){value, 1, bc_selected_row(rows, i)}, arena);
        }
    }
}

bc_tally bc_tally_of_flags(const bc_table *table, const double *values, double mean,
                           bc_arena *arena) {
    int64_t ones = llround(mean * (double)table->rows);
    bc_tally tally = {0};
    for (int flag = 0; flag < 2; flag++) {
        int64_t first = 0;
        while (first < table->rows && values[first] != flag) {
            first++;
        }
        bc_tally_entry entry = {flag, flag ? ones : table->rows - ones, table->first_row + first};
        tally_entry(&tally, entry, arena);
    }
    return tally;
}

void bc_tally_join(bc_tally *tally, const bc_tally *later, size_t most, bc_arena *arena) {
    for (size_t e = 0; e < later->capacity && tally->count <= most; e++) {
        if (later->entries[e].rows) {
            tally_entry(tally, later->entries[e], arena);
        }
    }
}
