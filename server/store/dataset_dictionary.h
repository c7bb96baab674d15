/* Distinct texts, numbered as they come. A zeroed dictionary is empty, and must not be moved once
 * it has a text. */
#pragma once

#include "core/base/buffer.h"

#include <stdint.h>

/* Past this, or BC_MAX_LEVELS, a dictionary is full. */
enum { STORE_MAX_LEVEL_BYTES = 64 << 20 };

typedef struct {
    uint32_t hash, offset, size;
    uint32_t tag; /* the caller's */
} store_word;

typedef struct {
    bc_buffer texts, words; /* a store_word each */
    uint32_t *slots;        /* open addressing: a word's number + 1, or 0 */
    size_t count, slot_count;
} store_dictionary;

enum { STORE_DICTIONARY_FULL = -1, STORE_DICTIONARY_NO_MEMORY = -2 };

/* The text's number, or -1. */
ptrdiff_t store_dictionary_find(const store_dictionary *self, const char *text, size_t size);
/* Adds a text that is new. Gives its number, or one of the two above. */
ptrdiff_t store_dictionary_add(store_dictionary *self, const char *text, size_t size, uint32_t tag);
/* Numbers the texts from `first` on in the order of their bytes. */
void store_dictionary_sort(store_dictionary *self, size_t first);
void store_dictionary_free(store_dictionary *self);

#define STORE_DICTIONARY(name)                                                                     \
    store_dictionary name __attribute__((cleanup(store_dictionary_free))) = {0}

static inline const store_word *store_word_at(const store_dictionary *self, size_t number) {
    return (const store_word *)self->words.bytes + number;
}

/* NUL-terminated. It lasts until the next text is added. */
static inline const char *store_text_at(const store_dictionary *self, size_t number) {
    return self->texts.bytes + store_word_at(self, number)->offset;
}

static inline size_t store_dictionary_bytes(const store_dictionary *self) {
    return self->texts.size + self->words.size + self->slot_count * sizeof *self->slots;
}
