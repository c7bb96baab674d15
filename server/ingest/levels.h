/* The distinct texts of a column, numbered as they come. A zeroed set is empty. */
#pragma once

#include "core/base/buffer.h"
#include "server/ingest/field.h"

typedef struct {
    uint32_t hash, offset, size;
    ingest_kind kind;
} ingest_level;

typedef struct {
    bc_buffer texts, entries; /* an ingest_level each */
    uint16_t *slots;          /* open addressing: a level's number + 1, or 0 */
    size_t count, slot_count;
} ingest_levels;

enum { INGEST_LEVELS_FULL = -1, INGEST_LEVELS_NO_MEMORY = -2 };

/* The number of the field's level, or -1. */
ptrdiff_t ingest_levels_find(const ingest_levels *levels, ingest_field field);
/* Adds a level that is new. Gives its number, or one of the two above. */
ptrdiff_t ingest_levels_add(ingest_levels *levels, ingest_field field, ingest_notation notation);
/* Numbers the levels so far in the order of their bytes. */
void ingest_levels_renumber(ingest_levels *levels);

static inline const ingest_level *ingest_level_at(const ingest_levels *levels, size_t number) {
    return (const ingest_level *)levels->entries.bytes + number;
}

static inline size_t ingest_levels_bytes(const ingest_levels *levels) {
    return levels->texts.size + levels->entries.size + levels->slot_count * sizeof *levels->slots;
}

/* The levels in `arena`, sorted by bytes. Those that differ only in how accents are encoded become
 * one. `codes` gets the new position of each. */
bc_status ingest_levels_sort(const ingest_levels *levels, bc_arena *arena, bc_strings *sorted,
                             double *codes, bc_error *error);
void ingest_levels_free(ingest_levels *levels);
