#include "core/base/strings.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { COMPARED_BYTES = 128 };

void bc_strings_add(bc_strings *list, bc_arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = bc_arena_vprintf(arena, format, arguments);
    va_end(arguments);
    if (!text) {
        return;
    }
    if (list->count >= list->capacity) {
        size_t capacity = bc_max(8, 2 * list->count);
        const char **items = BC_NEW(arena, const char *, capacity);
        if (!items) {
            return;
        }
        for (size_t i = 0; i < list->count; i++) {
            items[i] = list->items[i];
        }
        list->items = items;
        list->capacity = capacity;
    }
    bc_mend_text(text);
    list->items[list->count++] = text;
}

ptrdiff_t bc_strings_find(const bc_strings *list, const char *text) {
    for (size_t i = 0; i < list->count; i++) {
        if (strcmp(list->items[i], text) == 0) {
            return (ptrdiff_t)i;
        }
    }
    return -1;
}

/* Levenshtein distance, whatever the letter case. */
static size_t edit_distance(const char *a, const char *b) {
    size_t a_length = strnlen(a, COMPARED_BYTES), b_length = strnlen(b, COMPARED_BYTES);
    size_t row[COMPARED_BYTES + 1];
    for (size_t j = 0; j <= b_length; j++) {
        row[j] = j;
    }
    for (size_t i = 0; i < a_length; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 0; j < b_length; j++) {
            bool differ = tolower((unsigned char)a[i]) != tolower((unsigned char)b[j]);
            size_t best = bc_min(diagonal + differ, bc_min(row[j], row[j + 1]) + 1);
            diagonal = row[j + 1];
            row[j + 1] = best;
        }
    }
    return row[b_length];
}

const char *bc_nearest_name(const char *name, const char *const *candidates, size_t count) {
    const char *nearest = NULL;
    size_t least = SIZE_MAX;
    for (size_t i = 0; i < count; i++) {
        size_t distance = edit_distance(name, candidates[i]);
        if (distance < least) {
            least = distance;
            nearest = candidates[i];
        }
    }
    return nearest;
}

/* The length of the character at `text` by RFC 3629, or 0 if there is none. */
static size_t character_length(const unsigned char *text) {
    unsigned lead = text[0];
    if (lead < 0x80) {
        return 1;
    }
    if (lead < 0xC2 || lead > 0xF4) {
        return 0;
    }
    size_t length = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
    unsigned low = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
    unsigned high = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
    for (size_t i = 1; i < length; i++, low = 0x80, high = 0xBF) {
        if (text[i] < low || text[i] > high) {
            return 0;
        }
    }
    return length;
}

void bc_mend_text(char *text) {
    char *kept = text;
    while (*text) {
        size_t length = character_length((const unsigned char *)text);
        memmove(kept, text, length);
        kept += length;
        text += bc_max(length, 1);
    }
    *kept = '\0';
}

static int by_text(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

bc_status bc_strings_find_repeat(const bc_strings *list, const char **repeated, bc_error *error) {
    *repeated = NULL;
    if (list->count < 2) {
        return BC_OK;
    }
    BC_SCRATCH(scratch);
    const char **sorted = BC_COPY(&scratch, const char *, list->items, list->count);
    BC_TRY(bc_arena_status(&scratch, error));
    qsort(sorted, list->count, sizeof *sorted, by_text);
    for (size_t n = 1; n < list->count && !*repeated; n++) {
        *repeated = strcmp(sorted[n - 1], sorted[n]) == 0 ? sorted[n] : NULL;
    }
    return BC_OK;
}
