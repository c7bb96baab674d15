/* Assertions about an upload, each tried whole and in small pieces. Options follow the last
 * argument, as in `.skip = "1"`. */
#pragma once

#include "tests/server/ingest/upload.h"
#include "tests/support/check.h"

typedef struct {
    const void *bytes;
    size_t size;
} test_body;

/* Of a string literal, which may hold NUL bytes. */
#define LITERAL(text) ((test_body){text, sizeof(text) - 1})
#define BUFFER(buffer) ((test_body){(buffer).bytes, (buffer).size})

#define assert_stored(upload, body, ...)                                                           \
    check_stored(&(upload), body, (ingest_options){.max_bytes = 1 << 30, __VA_ARGS__}, __FILE__,   \
                 __LINE__)
/* `values` are as test_upload_values gives them. */
#define assert_table(body, values, ...)                                                            \
    check_table(body, values, (ingest_options){.max_bytes = 1 << 30, __VA_ARGS__}, __FILE__,       \
                __LINE__)
#define assert_upload_refused(body, status, line, words, ...)                                      \
    check_upload_refused(body, status, line, words,                                                \
                         (ingest_options){.max_bytes = 1 << 30, __VA_ARGS__}, __FILE__, __LINE__)
#define assert_warned(upload, words) assert_non_null(strstr(test_upload_warnings(&(upload)), words))

void check_stored(test_upload *upload, test_body body, ingest_options options, const char *file,
                  int line);
void check_table(test_body body, const char *values, ingest_options options, const char *file,
                 int line);
void check_upload_refused(test_body body, bc_status status, int64_t upload_line, const char *words,
                          ingest_options options, const char *file, int line);

/* Appends `text` `count` times. */
void test_repeat(bc_buffer *buffer, const char *text, size_t count);
