/* When jansson's lexer cannot grow its buffer it drops a byte and goes on: to a wrong value, a
 * failed assertion or a read past the end. So the parser never sees an allocation fail. The
 * allocator jumps out of it instead, and what it had allocated is freed from a list. */
#include "api/json_parse.h"

#include "core/base/buffer.h"

#include <setjmp.h>
#include <stdlib.h>

typedef struct {
    jmp_buf escape;
    bc_buffer blocks; /* of void *: what the parser holds, oldest first, and some NULLs */
} parse;

static _Thread_local parse *current;

static void *allocate(size_t size) {
    if (!current) {
        return malloc(size);
    }
    void **slot = bc_buffer_extend(&current->blocks, sizeof *slot);
    if (!slot || !(*slot = malloc(size))) {
        longjmp(current->escape, 1);
    }
    return *slot;
}

static void **blocks_of(const parse *self, size_t *count) {
    *count = self->blocks.size / sizeof(void *);
    return (void **)self->blocks.bytes;
}

/* Newest first, because the parser mostly frees a key or a buffer that it has just made. */
static void release(void *block) {
    size_t count = 0;
    void **blocks = current ? blocks_of(current, &count) : NULL;
    while (count > 0 && blocks[count - 1] != block) {
        count--;
    }
    if (count > 0) {
        blocks[count - 1] = NULL;
    }
    free(block);
}

__attribute__((constructor)) static void install_allocator(void) {
    json_set_alloc_funcs(allocate, release);
}

static bool load(parse *self, const char *text, size_t size, size_t flags, json_t **value,
                 json_error_t *cause) {
    if (setjmp(self->escape)) {
        return false;
    }
    *value = json_loadb(text, size, flags, cause);
    return true;
}

bc_status api_json_parse(const char *text, size_t size, size_t flags, json_t **value,
                         json_error_t *cause, bc_error *error) {
    parse self;
    self.blocks = (bc_buffer){0};
    *value = NULL;
    current = &self;
    bool finished = load(&self, text ? text : "", size, flags, value, cause);
    current = NULL;
    size_t count;
    void **blocks = blocks_of(&self, &count);
    for (size_t i = 0; !finished && i < count; i++) {
        free(blocks[i]);
    }
    bc_buffer_free(&self.blocks);
    return finished ? BC_OK : BC_FAIL_MEMORY(error);
}
