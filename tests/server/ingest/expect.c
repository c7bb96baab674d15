#include "tests/server/ingest/expect.h"

static size_t small_piece(test_body body) {
    return body.size < 4096 ? 1 : 4093;
}

void check_stored(test_upload *upload, test_body body, ingest_options options, const char *file,
                  int line) {
    check_status(test_upload_run(upload, options, body.bytes, body.size, small_piece(body)), BC_OK,
                 &upload->error, "", file, line);
}

void check_table(test_body body, const char *values, ingest_options options, const char *file,
                 int line) {
    TEST_UPLOAD(upload);
    check_stored(&upload, body, options, file, line);
    _assert_string_equal(test_upload_values(&upload), values, file, line);
    check_status(test_upload_run(&upload, options, body.bytes, body.size, SIZE_MAX), BC_OK,
                 &upload.error, "", file, line);
    _assert_string_equal(test_upload_values(&upload), values, file, line);
}

void check_upload_refused(test_body body, bc_status status, int64_t upload_line, const char *words,
                          ingest_options options, const char *file, int line) {
    TEST_UPLOAD(upload);
    size_t pieces[] = {SIZE_MAX, small_piece(body)};
    for (size_t i = 0; i < BC_COUNT(pieces); i++) {
        check_status(test_upload_run(&upload, options, body.bytes, body.size, pieces[i]), status,
                     &upload.error, words, file, line);
        _assert_int_equal(upload.error.line, upload_line, file, line);
    }
}

void test_repeat(bc_buffer *buffer, const char *text, size_t count) {
    for (size_t i = 0; i < count; i++) {
        bc_buffer_append(buffer, text, strlen(text));
    }
}
