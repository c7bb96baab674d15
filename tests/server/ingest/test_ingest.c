#include "server/ingest/filters.h"
#include "tests/server/ingest/expect.h"

#include <signal.h>
#include <sys/resource.h>

static void append_gzip_member(bc_buffer *gzip, const char *text) {
    z_stream stream = {.next_in = (const Bytef *)text, .avail_in = (uInt)strlen(text)};
    assert_int_equal(deflateInit2(&stream, 6, Z_DEFLATED, 16 + MAX_WBITS, 8, 0), Z_OK);
    stream.avail_out = (uInt)deflateBound(&stream, stream.avail_in);
    stream.next_out = bc_buffer_extend(gzip, stream.avail_out);
    assert_int_equal(deflate(&stream, Z_FINISH), Z_STREAM_END);
    gzip->size -= stream.avail_out;
    deflateEnd(&stream);
}

static void gzip_is_read_whole_or_refused(void **state) {
    (void)state;
    BC_SCRATCH_BUFFER(gzip);
    append_gzip_member(&gzip, "a,b\n1,");
    append_gzip_member(&gzip, "");
    size_t boundary = gzip.size;
    append_gzip_member(&gzip, "2\n3,4\n");
    assert_table(BUFFER(gzip), "a,b\n1,2\n3,4\n", .content_encoding = "gzip");
    assert_table(BUFFER(gzip), "a,b\n1,2\n3,4\n");
    for (size_t size = boundary + 1; size < gzip.size; size++) {
        assert_upload_refused(((test_body){gzip.bytes, size}), BC_ERR_MALFORMED, 0, "cut short");
    }
    gzip.bytes[gzip.size - 6] ^= 1;
    assert_upload_refused(BUFFER(gzip), BC_ERR_MALFORMED, 0, "not valid gzip");
    assert_upload_refused(LITERAL("a,b\n1,2\n"), BC_ERR_MALFORMED, 0, "Content-Encoding",
                          .content_encoding = "gzip");
}

static void the_size_limit_holds_after_gunzip(void **state) {
    (void)state;
    BC_SCRATCH_BUFFER(csv);
    BC_SCRATCH_BUFFER(gzip);
    test_repeat(&csv, "x\n", 1);
    test_repeat(&csv, "1\n", INGEST_PIECE_BYTES - 1);
    append_gzip_member(&gzip, csv.bytes);
    TEST_UPLOAD(upload);
    ingest_options options = {.max_bytes = csv.size};
    assert_ok(test_upload_run(&upload, options, gzip.bytes, gzip.size, SIZE_MAX), upload.error);
    assert_int_equal(upload.dataset->table.rows, INGEST_PIECE_BYTES - 1);
    options.max_bytes--;
    assert_refused(test_upload_run(&upload, options, gzip.bytes, gzip.size, SIZE_MAX),
                   BC_ERR_TOO_LARGE, upload.error, "after gunzip");
    assert_refused(test_upload_run(&upload, options, csv.bytes, csv.size, 1000), BC_ERR_TOO_LARGE,
                   upload.error, "--max-upload");
}

static void a_named_charset_is_decoded(void **state) {
    (void)state;
    assert_table(LITERAL("caf\xe9\n\x80\n"), "café\n'€'\n",
                 .content_type = "Text/CSV; header=present; Charset=\"windows-1252\"");
    test_body utf16 = LITERAL("\xff\xfe\xe9\0\t\0b\0\r\0\n\0\x3d\xd8\0\xde\t\0\x32\0");
    assert_table(utf16, "é,b\n'😀',2\n", .content_type = "text/csv;charset=utf-16");
    assert_table(utf16, "é,b\n'😀',2\n", .content_type = "text/csv;charset=UTF-16LE");
    assert_upload_refused(utf16, BC_ERR_AMBIGUOUS, 1, "charset=utf-16");
    utf16.size--;
    assert_upload_refused(utf16, BC_ERR_AMBIGUOUS, 2, "not utf-16",
                          .content_type = "text/csv; charset=utf-16");
    assert_upload_refused(LITERAL("a\nb\n\x81\n"), BC_ERR_AMBIGUOUS, 3, "not cp1252",
                          .content_type = "text/csv; charset=cp1252");
    assert_upload_refused(LITERAL("\357\273\277a\n1\n"), BC_ERR_AMBIGUOUS, 1, "marked as UTF-8",
                          .content_type = "text/csv; charset=latin1");
}

static void other_kinds_of_file_are_named(void **state) {
    (void)state;
    assert_upload_refused(LITERAL("PK\3\4\x14\0\6\0\b\0"), BC_ERR_MEDIA_TYPE, 0, ".xlsx");
    assert_upload_refused(LITERAL("\xd0\xcf\x11\xe0"), BC_ERR_MEDIA_TYPE, 0, ".xls");
    assert_upload_refused(LITERAL("\x93NUMPY\1\0"), BC_ERR_MEDIA_TYPE, 0, "application/x-npy");
    assert_upload_refused(LITERAL("<stata_dta><header>\0"), BC_ERR_MEDIA_TYPE, 0, "Stata");
    assert_upload_refused(LITERAL("$FL2@(#) IBM\0"), BC_ERR_MEDIA_TYPE, 0, "SPSS");
    assert_upload_refused(LITERAL("[{\"a\":1,\"b\":2}]"), BC_ERR_MEDIA_TYPE, 0, "application/json");
    assert_upload_refused(LITERAL(""), BC_ERR_DATA, 0, "empty");
}

static void wrong_options_are_refused(void **state) {
    (void)state;
    static const struct {
        ingest_options options;
        bc_status status;
        const char *words;
    } cases[] = {
        {{.content_type = "text/html"}, BC_ERR_MEDIA_TYPE, "text/csv"},
        {{.content_type = "text/csv; charset=klingon"}, BC_ERR_MEDIA_TYPE, "klingon"},
        {{.content_type = "text/csv; charset=ascii//IGNORE"}, BC_ERR_MEDIA_TYPE, "charset"},
        {{.content_encoding = "br"}, BC_ERR_MEDIA_TYPE, "gzip"},
        {{.delimiter = "\""}, BC_ERR_FIELD, "'delimiter'"},
        {{.decimal = ";"}, BC_ERR_FIELD, "'decimal'"},
        {{.skip = "-1"}, BC_ERR_FIELD, "'skip'"},
        {{.footer = "1x"}, BC_ERR_FIELD, "'footer'"},
        {{.header = "maybe"}, BC_ERR_FIELD, "'header'"},
        {{.transpose = "true"}, BC_ERR_UNSUPPORTED, "only for .npy"},
        {{.content_type = "application/json", .skip = "1"}, BC_ERR_UNSUPPORTED, "only for CSV"},
    };
    for (size_t i = 0; i < BC_COUNT(cases); i++) {
        check_upload_refused(LITERAL("a\n1\n"), cases[i].status, 0, cases[i].words,
                             cases[i].options, __FILE__, __LINE__);
    }
}

static void a_stopping_daemon_does_not_wait_for_the_end(void **state) {
    (void)state;
    atomic_bool stopping = false;
    assert_table(LITERAL("a\n1\n"), "a\n1\n", .stopping = &stopping);
    stopping = true;
    assert_upload_refused(LITERAL("a\n1\n"), BC_ERR_BUSY, 0, "stopping", .stopping = &stopping);
}

/* A limit on file size cuts a write short and fails the next, as a full disk does. */
static void a_failed_write_fails_the_upload(void **state) {
    (void)state;
    static const struct {
        rlim_t bytes;
        const char *file;
    } cases[] = {
        {5, "'text'"}, {20, "'index'"}, {30, "'values'"}, {100, "'values'"}, {400, "'manifest'"}};
    const char csv[] = "a,b,c,d\n1,2,3,x\n";
    struct rlimit usual;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &usual), 0);
    signal(SIGXFSZ, SIG_IGN);
    for (size_t i = 0; i < BC_COUNT(cases); i++) {
        TEST_UPLOAD(upload);
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){cases[i].bytes, usual.rlim_max});
        bc_status status = test_upload_run(&upload, (ingest_options){0}, csv, strlen(csv), 5);
        setrlimit(RLIMIT_FSIZE, &usual);
        assert_refused(status, BC_ERR_IO, upload.error, cases[i].file);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gzip_is_read_whole_or_refused),
        cmocka_unit_test(the_size_limit_holds_after_gunzip),
        cmocka_unit_test(a_named_charset_is_decoded),
        cmocka_unit_test(other_kinds_of_file_are_named),
        cmocka_unit_test(wrong_options_are_refused),
        cmocka_unit_test(a_stopping_daemon_does_not_wait_for_the_end),
        cmocka_unit_test(a_failed_write_fails_the_upload),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
