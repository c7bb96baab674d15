/* Ownership: memory belongs to an arena and is freed with it. A zeroed arena is empty.
 *
 * A failed allocation gives NULL and marks the arena, so a function allocates all that it needs
 * and then checks once:
 *
 *     BC_SCRATCH(scratch);
 *     double *x = BC_NEW(&scratch, double, n), *y = BC_NEW(&scratch, double, n);
 *     BC_TRY(bc_arena_status(&scratch, error));
 *
 * One thread uses an arena at a time. */
#pragma once

#include "core/base/error.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct {
    struct bc_allocation *newest;
    bool failed;
} bc_arena;

/* Zeroed memory for `count` items. A count of 0 is allowed. */
void *bc_arena_alloc(bc_arena *arena, size_t count, size_t size);
/* The same without zeroing, for large arrays that are filled at once. */
void *bc_arena_reserve(bc_arena *arena, size_t count, size_t size);
void *bc_arena_copy(bc_arena *arena, const void *items, size_t count, size_t size);
char *bc_arena_printf(bc_arena *arena, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
char *bc_arena_vprintf(bc_arena *arena, const char *format, va_list arguments);
bc_status bc_arena_status(const bc_arena *arena, bc_error *error);
/* Takes over all that `other` owns, and leaves it empty. */
void bc_arena_adopt(bc_arena *arena, bc_arena *other);
void bc_arena_free(bc_arena *arena);

#define BC_NEW(arena, type, count) ((type *)bc_arena_alloc(arena, count, sizeof(type)))
#define BC_RESERVE(arena, type, count) ((type *)bc_arena_reserve(arena, count, sizeof(type)))
#define BC_COPY(arena, type, items, count)                                                         \
    ((type *)bc_arena_copy(arena, items, count, sizeof(type)))
/* An arena that is freed when it goes out of scope. */
#define BC_SCRATCH(name) bc_arena name __attribute__((cleanup(bc_arena_free))) = {0}

#define BC_COUNT(array) (sizeof(array) / sizeof((array)[0]))

static inline size_t bc_min(size_t a, size_t b) {
    return a < b ? a : b;
}

static inline size_t bc_max(size_t a, size_t b) {
    return a > b ? a : b;
}
