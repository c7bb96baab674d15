/* Lists of text (names, levels, warnings), and help with misspelt names. */
#pragma once

#include "core/base/arena.h"

typedef struct {
    const char **items;
    size_t count, capacity;
} bc_strings;

/* Appends formatted text. A failure marks the arena and leaves the list as it was. */
void bc_strings_add(bc_strings *list, bc_arena *arena, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* The position of `text`, or -1. */
ptrdiff_t bc_strings_find(const bc_strings *list, const char *text);

/* Sets `repeated` to a text that the list has twice, or to NULL. */
bc_status bc_strings_find_repeat(const bc_strings *list, const char **repeated, bc_error *error);

/* The candidate that the fewest edits turn `name` into, or NULL if there are no candidates. */
const char *bc_nearest_name(const char *name, const char *const *candidates, size_t count);

/* Drops the bytes that are not UTF-8, such as a character that was cut short. */
void bc_mend_text(char *text);
