#include "core/base/buffer.h"

#include "core/base/arena.h"
#include "core/base/meter.h"

#include <stdlib.h>
#include <string.h>

void *bc_buffer_extend(bc_buffer *buffer, size_t size) {
    if (buffer->failed || size > PTRDIFF_MAX / 2 - buffer->size) {
        buffer->failed = true;
        return NULL;
    }
    size_t needed = buffer->size + size + 1;
    if (needed > buffer->capacity) {
        size_t capacity = bc_max(bc_max(needed, 2 * buffer->capacity), 256);
        char *bytes = realloc(buffer->bytes, capacity);
        if (!bytes) {
            buffer->failed = true;
            return NULL;
        }
        buffer->meter = buffer->bytes ? buffer->meter : bc_host_meter();
        bc_meter_add(buffer->meter, (ptrdiff_t)(capacity - buffer->capacity));
        buffer->bytes = bytes;
        buffer->capacity = capacity;
    }
    char *added = buffer->bytes + buffer->size;
    buffer->size += size;
    buffer->bytes[buffer->size] = '\0';
    return added;
}

void bc_buffer_append(bc_buffer *buffer, const void *bytes, size_t size) {
    void *added = bc_buffer_extend(buffer, size);
    if (added && size > 0) {
        memcpy(added, bytes, size);
    }
}

void bc_buffer_printf(bc_buffer *buffer, const char *format, ...) {
    BC_SCRATCH(scratch);
    va_list arguments;
    va_start(arguments, format);
    const char *text = bc_arena_vprintf(&scratch, format, arguments);
    va_end(arguments);
    if (text) {
        bc_buffer_append(buffer, text, strlen(text));
    } else {
        buffer->failed = true;
    }
}

bc_status bc_buffer_status(const bc_buffer *buffer, bc_error *error) {
    return buffer->failed ? BC_FAIL_MEMORY(error) : BC_OK;
}

void bc_buffer_free(bc_buffer *buffer) {
    bc_meter_add(buffer->meter, -(ptrdiff_t)buffer->capacity);
    free(buffer->bytes);
    *buffer = (bc_buffer){0};
}

const void *bc_reader_take(bc_reader *reader, size_t count, size_t size) {
    if (reader->failed || (size > 0 && count > reader->size / size)) {
        reader->failed = true;
        return NULL;
    }
    const char *items = reader->bytes;
    if (count * size > 0) {
        reader->bytes += count * size;
        reader->size -= count * size;
    }
    return items;
}

bc_status bc_reader_status(const bc_reader *reader, bc_error *error) {
    return reader->failed ? BC_FAIL(error, BC_ERR_CORRUPT, "Packed data ends early.") : BC_OK;
}
