#include "server/ingest/levels.h"

#include "api/unicode.h"
#include "server/ingest/limits.h"

#include <stdlib.h>
#define XXH_INLINE_ALL /* levels are short, so a call would cost as much as the hash */
#include <xxhash.h>

_Static_assert(INGEST_MAX_LEVELS < UINT16_MAX, "a slot holds a level's number");

static inline uint16_t *slot_for(const ingest_levels *levels, ingest_field field, uint32_t hash) {
    for (size_t at = hash;; at++) {
        uint16_t *slot = &levels->slots[at & (levels->slot_count - 1)];
        if (*slot == 0) {
            return slot;
        }
        const ingest_level *level = ingest_level_at(levels, *slot - 1U);
        if (level->hash == hash && level->size == field.size &&
            memcmp(levels->texts.bytes + level->offset, field.text, field.size) == 0) {
            return slot;
        }
    }
}

static ingest_field text_of(const ingest_levels *levels, size_t number) {
    const ingest_level *level = ingest_level_at(levels, number);
    return (ingest_field){levels->texts.bytes + level->offset, level->size};
}

static void fill_slots(ingest_levels *levels) {
    memset(levels->slots, 0, levels->slot_count * sizeof *levels->slots);
    for (size_t number = 0; number < levels->count; number++) {
        *slot_for(levels, text_of(levels, number), ingest_level_at(levels, number)->hash) =
            (uint16_t)(number + 1);
    }
}

static bool grow(ingest_levels *levels) {
    size_t slot_count = bc_max(16, 2 * levels->slot_count);
    uint16_t *slots = malloc(slot_count * sizeof *slots);
    if (!slots) {
        return false;
    }
    free(levels->slots);
    levels->slots = slots;
    levels->slot_count = slot_count;
    fill_slots(levels);
    return true;
}

/* Seeded by an address, so that no file can be made to collide. */
static inline uint32_t hash_of(const ingest_levels *levels, ingest_field field) {
    return (uint32_t)XXH3_64bits_withSeed(field.text, field.size, (uintptr_t)levels);
}

__attribute__((flatten)) ptrdiff_t ingest_levels_find(const ingest_levels *levels,
                                                      ingest_field field) {
    return levels->count > 0 ? *slot_for(levels, field, hash_of(levels, field)) - 1 : -1;
}

ptrdiff_t ingest_levels_add(ingest_levels *levels, ingest_field field, ingest_notation notation) {
    if (levels->count == INGEST_MAX_LEVELS ||
        levels->texts.size + field.size > INGEST_MAX_LEVEL_BYTES) {
        return INGEST_LEVELS_FULL;
    }
    if (4 * levels->count >= levels->slot_count && !grow(levels)) {
        return INGEST_LEVELS_NO_MEMORY;
    }
    ingest_level level = {.hash = hash_of(levels, field),
                          .offset = (uint32_t)levels->texts.size,
                          .size = (uint32_t)field.size,
                          .kind = ingest_kind_of(field, notation)};
    bc_buffer_append(&levels->texts, field.text, field.size);
    bc_buffer_append(&levels->entries, &level, sizeof level);
    if (levels->texts.failed || levels->entries.failed) {
        return INGEST_LEVELS_NO_MEMORY;
    }
    *slot_for(levels, field, level.hash) = (uint16_t)(levels->count + 1);
    return (ptrdiff_t)levels->count++;
}

static int by_bytes(const void *a, const void *b, void *texts) {
    const ingest_level *first = a, *second = b;
    int order = memcmp((const char *)texts + first->offset, (const char *)texts + second->offset,
                       bc_min(first->size, second->size));
    return order ? order : (int)first->size - (int)second->size;
}

void ingest_levels_renumber(ingest_levels *levels) {
    if (levels->count > 1) {
        qsort_r(levels->entries.bytes, levels->count, sizeof(ingest_level), by_bytes,
                levels->texts.bytes);
        fill_slots(levels);
    }
}

typedef struct {
    const char *text;
    size_t number;
} numbered_text;

static int by_text(const void *a, const void *b) {
    return strcmp(((const numbered_text *)a)->text, ((const numbered_text *)b)->text);
}

bc_status ingest_levels_sort(const ingest_levels *levels, bc_arena *arena, bc_strings *sorted,
                             double *codes, bc_error *error) {
    BC_SCRATCH(scratch);
    numbered_text *order = BC_NEW(&scratch, numbered_text, levels->count);
    BC_TRY(bc_arena_status(&scratch, error));
    *sorted = (bc_strings){.items = BC_NEW(arena, const char *, levels->count)};
    for (size_t number = 0; number < levels->count; number++) {
        ingest_field text = text_of(levels, number);
        order[number] = (numbered_text){api_composed(text.text, text.size, arena), number};
    }
    BC_TRY(bc_arena_status(arena, error));
    qsort(order, levels->count, sizeof *order, by_text);
    for (size_t i = 0; i < levels->count; i++) {
        if (i == 0 || by_text(&order[i - 1], &order[i]) != 0) {
            sorted->items[sorted->count++] = order[i].text;
        }
        codes[order[i].number] = (double)(sorted->count - 1);
    }
    return BC_OK;
}

void ingest_levels_free(ingest_levels *levels) {
    bc_buffer_free(&levels->texts);
    bc_buffer_free(&levels->entries);
    free(levels->slots);
    *levels = (ingest_levels){0};
}
