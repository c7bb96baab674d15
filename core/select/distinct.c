#include "core/select/distinct.h"

#include "core/model/walk.h"

#include <string.h>

/* Rows are told apart by a 64-bit hash alone. Among 10⁷ rows, the chance that one is mistaken for
 * another is 3e-6, and the coreset is checked against the rows themselves. */
typedef struct {
    bc_distinct *distinct;
    uint64_t *hashes; /* of each distinct row */
    size_t *slots;    /* open addressing: a distinct row's index plus 1, or 0 */
    size_t slot_count;
} row_set;

/* One step of SplitMix64, in which every bit of the input reaches every bit of the output. */
static uint64_t scramble(uint64_t bits) {
    bits += 0x9e3779b97f4a7c15U;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31);
}

static void insert(row_set *set, uint64_t hash, int64_t position, double weight) {
    size_t slot = hash % set->slot_count;
    while (set->slots[slot] && set->hashes[set->slots[slot] - 1] != hash) {
        slot = slot + 1 < set->slot_count ? slot + 1 : 0;
    }
    bc_distinct *distinct = set->distinct;
    if (!set->slots[slot]) {
        set->hashes[distinct->count] = hash;
        distinct->positions[distinct->count] = position;
        set->slots[slot] = ++distinct->count;
    }
    distinct->weights[set->slots[slot] - 1] += weight;
}

static void insert_chunk(void *set, const bc_rows *chunk, const int64_t *positions, double *work) {
    (void)work;
    uint64_t hashes[BC_CHUNK_ROWS] = {0};
    for (size_t c = 0; c < chunk->width; c++) {
        const double *column = bc_rows_column(chunk, c);
        for (size_t i = 0; i < chunk->count; i++) {
            double value = column[i] + 0.0; /* -0 becomes 0 */
            uint64_t bits;
            memcpy(&bits, &value, sizeof bits);
            hashes[i] = scramble(hashes[i] ^ bits);
        }
    }
    for (size_t i = 0; i < chunk->count; i++) {
        insert(set, hashes[i], positions[i], chunk->weights[i]);
    }
}

bc_status bc_distinct_find(const bc_data *data, bc_arena *arena, bc_distinct *distinct,
                           bc_error *error) {
    size_t rows = (size_t)bc_data_count(data);
    *distinct = (bc_distinct){.positions = BC_RESERVE(arena, int64_t, rows),
                              .weights = BC_NEW(arena, double, rows)};
    BC_TRY(bc_arena_status(arena, error));

    BC_SCRATCH(scratch);
    row_set set = {.distinct = distinct, .slot_count = rows + rows / 2 + 1};
    set.hashes = BC_RESERVE(&scratch, uint64_t, rows);
    set.slots = BC_NEW(&scratch, size_t, set.slot_count);
    BC_TRY(bc_arena_status(&scratch, error));
    return bc_data_walk(data, insert_chunk, &set, error);
}
