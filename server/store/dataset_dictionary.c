#include "server/store/dataset_dictionary.h"

#include "core/base/arena.h"
#include "core/base/table.h"

#include <stdlib.h>
#include <string.h>
#define XXH_INLINE_ALL /* levels are short, so a call would cost as much as the hash */
#include <xxhash.h>

static inline uint32_t *slot_for(const store_dictionary *self, const char *text, size_t size,
                                 uint32_t hash) {
    for (size_t at = hash;; at++) {
        uint32_t *slot = &self->slots[at & (self->slot_count - 1)];
        if (*slot == 0) {
            return slot;
        }
        const store_word *word = store_word_at(self, *slot - 1);
        if (word->hash == hash && word->size == size &&
            memcmp(self->texts.bytes + word->offset, text, size) == 0) {
            return slot;
        }
    }
}

static void put_in_slot(store_dictionary *self, size_t number) {
    size_t at = store_word_at(self, number)->hash, mask = self->slot_count - 1;
    while (self->slots[at & mask]) {
        at++;
    }
    self->slots[at & mask] = (uint32_t)number + 1;
}

static void fill_slots(store_dictionary *self) {
    memset(self->slots, 0, self->slot_count * sizeof *self->slots);
    for (size_t number = 0; number < self->count; number++) {
        put_in_slot(self, number);
    }
}

static bool grow(store_dictionary *self) {
    size_t slot_count = bc_max(16, 2 * self->slot_count);
    uint32_t *slots = malloc(slot_count * sizeof *slots);
    if (!slots) {
        return false;
    }
    free(self->slots);
    self->slots = slots;
    self->slot_count = slot_count;
    fill_slots(self);
    return true;
}

/* Seeded by an address, so that no file can be made to collide. */
static inline uint32_t hash_of(const store_dictionary *self, const char *text, size_t size) {
    return (uint32_t)XXH3_64bits_withSeed(text, size, (uintptr_t)self);
}

__attribute__((flatten)) ptrdiff_t store_dictionary_find(const store_dictionary *self,
                                                         const char *text, size_t size) {
    return self->count > 0 ? (ptrdiff_t)*slot_for(self, text, size, hash_of(self, text, size)) - 1
                           : -1;
}

ptrdiff_t store_dictionary_add(store_dictionary *self, const char *text, size_t size,
                               uint32_t tag) {
    if (self->count == BC_MAX_LEVELS || self->texts.size + size > STORE_MAX_LEVEL_BYTES) {
        return STORE_DICTIONARY_FULL;
    }
    if (2 * self->count >= self->slot_count && !grow(self)) {
        return STORE_DICTIONARY_NO_MEMORY;
    }
    store_word word = {hash_of(self, text, size), (uint32_t)self->texts.size, (uint32_t)size, tag};
    bc_buffer_append(&self->texts, text, size);
    bc_buffer_append(&self->texts, "", 1);
    bc_buffer_append(&self->words, &word, sizeof word);
    if (self->texts.failed || self->words.failed) {
        return STORE_DICTIONARY_NO_MEMORY;
    }
    put_in_slot(self, self->count);
    return (ptrdiff_t)self->count++;
}

static int by_bytes(const void *a, const void *b, void *texts) {
    return strcmp((const char *)texts + ((const store_word *)a)->offset,
                  (const char *)texts + ((const store_word *)b)->offset);
}

void store_dictionary_sort(store_dictionary *self, size_t first) {
    if (self->count > first + 1) {
        qsort_r((store_word *)self->words.bytes + first, self->count - first, sizeof(store_word),
                by_bytes, self->texts.bytes);
        fill_slots(self);
    }
}

void store_dictionary_free(store_dictionary *self) {
    bc_buffer_free(&self->texts);
    bc_buffer_free(&self->words);
    free(self->slots);
    *self = (store_dictionary){0};
}
