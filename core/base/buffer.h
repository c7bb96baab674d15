/* A growing run of bytes, and a reader for one. Like an arena, each remembers a failure. */
#pragma once

#include "core/base/error.h"

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    char *bytes; /* aligned as by malloc, with a NUL after the last; NULL until the first append */
    size_t size, capacity;
    bool failed;
    struct bc_meter *meter; /* that counts `capacity` */
} bc_buffer;

/* Adds `size` bytes for the caller to fill. NULL on failure. */
void *bc_buffer_extend(bc_buffer *buffer, size_t size);
void bc_buffer_append(bc_buffer *buffer, const void *bytes, size_t size);
void bc_buffer_printf(bc_buffer *buffer, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
bc_status bc_buffer_status(const bc_buffer *buffer, bc_error *error);
void bc_buffer_free(bc_buffer *buffer);

/* A buffer that is freed when it goes out of scope. */
#define BC_SCRATCH_BUFFER(name) bc_buffer name __attribute__((cleanup(bc_buffer_free))) = {0}

typedef struct {
    const char *bytes;
    size_t size;
    bool failed;
} bc_reader;

/* The next `count` items, in place, or NULL if there are too few. Packed data keeps to multiples
 * of 8 bytes, so that every item is aligned. */
const void *bc_reader_take(bc_reader *reader, size_t count, size_t size);
bc_status bc_reader_status(const bc_reader *reader, bc_error *error);

#define BC_TAKE(reader, type, count) ((const type *)bc_reader_take(reader, count, sizeof(type)))
