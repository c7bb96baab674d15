#include "core/base/arena.h"

#include "core/base/meter.h"

#include <sanitizer/asan_interface.h>
#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Each is its own malloc, so that sanitizers see every array's bounds. */
struct bc_allocation {
    alignas(max_align_t) struct bc_allocation *older;
    bc_meter *meter;
    ptrdiff_t bytes;
};

__attribute__((weak)) bc_meter *bc_host_meter(void) {
    return NULL;
}

/* Long arrays start on a cache line, which vector loads need for their full speed. */
enum { CACHE_LINE = 64, LONG_ARRAY = 1024 };

static void *allocate(bc_arena *arena, size_t count, size_t size, bool zeroed) {
    struct bc_allocation *allocation = NULL;
    size_t bytes = count * size, slack = bytes >= LONG_ARRAY ? CACHE_LINE : 0;
    size_t total = sizeof *allocation + slack + bytes;
    if (size == 0 || count <= PTRDIFF_MAX / 2 / size) {
        allocation = zeroed ? calloc(1, total) : malloc(total);
    }
    if (!allocation) {
        arena->failed = true;
        return NULL;
    }
    *allocation = (struct bc_allocation){arena->newest, bc_host_meter(), (ptrdiff_t)total};
    bc_meter_add(allocation->meter, allocation->bytes);
    arena->newest = allocation;
    char *room = (char *)(allocation + 1);
    size_t skipped = slack ? -(uintptr_t)room % CACHE_LINE : 0;
    ASAN_POISON_MEMORY_REGION(room, skipped);
    ASAN_POISON_MEMORY_REGION(room + skipped + bytes, slack - skipped);
    return room + skipped;
}

void *bc_arena_alloc(bc_arena *arena, size_t count, size_t size) {
    return allocate(arena, count, size, true);
}

void *bc_arena_reserve(bc_arena *arena, size_t count, size_t size) {
    return allocate(arena, count, size, false);
}

void *bc_arena_copy(bc_arena *arena, const void *items, size_t count, size_t size) {
    void *copy = bc_arena_reserve(arena, count, size);
    if (copy && count > 0) {
        memcpy(copy, items, count * size);
    }
    return copy;
}

char *bc_arena_vprintf(bc_arena *arena, const char *format, va_list arguments) {
    va_list again;
    va_copy(again, arguments);
    int length = vsnprintf(NULL, 0, format, again);
    va_end(again);
    size_t size = length < 0 ? SIZE_MAX : (size_t)length + 1;
    char *text = bc_arena_reserve(arena, size, 1);
    if (text) {
        vsnprintf(text, size, format, arguments);
    }
    return text;
}

char *bc_arena_printf(bc_arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = bc_arena_vprintf(arena, format, arguments);
    va_end(arguments);
    return text;
}

bc_status bc_arena_status(const bc_arena *arena, bc_error *error) {
    return arena->failed ? BC_FAIL_MEMORY(error) : BC_OK;
}

void bc_arena_adopt(bc_arena *arena, bc_arena *other) {
    while (other->newest) {
        struct bc_allocation *moved = other->newest;
        other->newest = moved->older;
        moved->older = arena->newest;
        arena->newest = moved;
    }
}

void bc_arena_free(bc_arena *arena) {
    while (arena->newest) {
        struct bc_allocation *older = arena->newest->older;
        bc_meter_add(arena->newest->meter, -arena->newest->bytes);
        free(arena->newest);
        arena->newest = older;
    }
    arena->failed = false;
}
