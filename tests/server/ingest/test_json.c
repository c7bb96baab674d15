#include "server/ingest/limits.h"
#include "tests/server/ingest/expect.h"

#define AS_JSON .content_type = "application/json"

static void both_shapes_give_one_table(void **state) {
    (void)state;
    static const char *const documents[] = {
        "{\"columns\": [\"x\", \"y\"], \"rows\": [[1.5, \"n]\\\"o\"], [null, true]]}",
        "\357\273\277 {\"rows\":[[15e-1,\" "
        "n]\\u0022o\"],[\"NA\",true]],\r\n\"columns\":[\"x\",\"y\"]}\n",
        "[{\"x\": 1.5, \"y\": \"n]\\\"o\"}, {\"y\": true, \"x\": null}]",
        "[{\"x\": \"1.5\", \"y\": \"n]\\\"o\"}, {\"y\": \"true\"}]",
    };
    for (size_t i = 0; i < BC_COUNT(documents); i++) {
        assert_table(((test_body){documents[i], strlen(documents[i])}),
                     "x,y\n1.5,'n]\"o'\nNA,'true'\n", AS_JSON);
    }
}

static void a_key_may_first_come_late(void **state) {
    (void)state;
    assert_table(LITERAL("[{}, {\"a\": 1}, {\"b\": 2}]"), "a,b\nNA,NA\n1,NA\nNA,2\n", AS_JSON);
}

static void numbers_keep_their_text(void **state) {
    (void)state;
    TEST_UPLOAD(upload);
    assert_stored(
        upload,
        LITERAL("[\n{\"k-1\\\\\": \"00123\", \"id\": 9999999999999999999, \"x\": -1.50},\n\n"
                "{\"x\": 2E+3, \"id\": 4}]"),
        AS_JSON);
    assert_string_equal(test_upload_texts(&upload),
                        "2:00123|9999999999999999999|-1.50\n4:NA|4|2E+3\n");
}

static void broken_documents_are_refused_with_their_line(void **state) {
    (void)state;
    static const struct {
        const char *document;
        bc_status status;
        int64_t line;
        const char *words;
    } cases[] = {
        {"x,y\n1,2\n", BC_ERR_MALFORMED, 1, "'{' or '['"},
        {"[{\"a\": 1},\n{\"a\":\nNaN}]", BC_ERR_MALFORMED, 3, "write null"},
        {"[{\"a\": 1},\n]", BC_ERR_MALFORMED, 2, "no comma"},
        {"// visits\n[]", BC_ERR_MALFORMED, 1, "a comment"},
        {"[{\"a\": 1}\n{\"a\": 2}]", BC_ERR_MALFORMED, 2, "',' or ']'"},
        {"[{\"a\": 1}]\n[", BC_ERR_MALFORMED, 2, "nothing more"},
        {"[{\"a\": 1},\n", BC_ERR_MALFORMED, 2, "ends before"},
        {"[{\"a\": 1", BC_ERR_MALFORMED, 1, "not valid JSON"},
        {"[{\"a\": 1, \"a\": 2}]", BC_ERR_MALFORMED, 1, "duplicate"},
        {"[{\"a\": 1e999}]", BC_ERR_MALFORMED, 1, "overflow"},
        {"[{\"a\": \"\xe9\"}]", BC_ERR_MALFORMED, 1, "charset"},
        {"{\"rows\": [], \"rows\": []}", BC_ERR_MALFORMED, 1, "twice"},
        {"{\"colums\": []}", BC_ERR_UNKNOWN_FIELD, 1, "nearest is 'columns'"},
        {"{\"rows\": [[1]]}", BC_ERR_FIELD, 0, "'columns' is missing"},
        {"{\"columns\": [1]}", BC_ERR_FIELD, 0, "must be a string"},
        {"[[1, 2]]", BC_ERR_FIELD, 1, "an object"},
        {"[{\"a\": [1]}]", BC_ERR_DATA, 1, "nested"},
        {"{\"columns\": [\"a\"], \"rows\": [[1],\n[1, 2]]}", BC_ERR_DATA, 2, "Row 1 has 2"},
        {"{\"rows\": [[1, 2]],\n\"columns\": [\"a\"]}", BC_ERR_DATA, 1, "Row 0 has 2"},
        {"{\"columns\": [\"a\", \"a \"]}", BC_ERR_AMBIGUOUS, 1, "repeated"},
        {"{\"columns\": [\"a\"], \"rows\": []}", BC_ERR_DATA, 0, "no rows"},
        {"[{}]", BC_ERR_DATA, 0, "no columns"},
    };
    for (size_t i = 0; i < BC_COUNT(cases); i++) {
        assert_upload_refused(((test_body){cases[i].document, strlen(cases[i].document)}),
                              cases[i].status, cases[i].line, cases[i].words, AS_JSON);
    }
}

static void limits_are_kept(void **state) {
    (void)state;
    BC_SCRATCH_BUFFER(json);
    test_repeat(&json, "[{\"a\":", 1);
    test_repeat(&json, "[", 100000);
    assert_upload_refused(BUFFER(json), BC_ERR_LIMIT, 1, "nested deeper", AS_JSON);

    json.size = 0;
    test_repeat(&json, "[{\"a\": \"", 1);
    test_repeat(&json, "eight by", INGEST_MAX_ROW_BYTES / 8);
    assert_upload_refused(BUFFER(json), BC_ERR_LIMIT, 1, "The row", AS_JSON);

    /* A few bytes of sparse records must not become a huge table. */
    json.size = 0;
    for (int i = 0; i < 200; i++) {
        bc_buffer_printf(&json, "%c{\"k%d\": 1}", i ? ',' : '[', i);
    }
    TEST_UPLOAD(upload);
    ingest_options options = {AS_JSON, .max_bytes = 10000};
    assert_refused(test_upload_run(&upload, options, json.bytes, json.size, SIZE_MAX),
                   BC_ERR_TOO_LARGE, upload.error, "cells");
}

static void what_python_writes_beyond_json_is_named(void **state) {
    (void)state;
    assert_upload_refused(LITERAL("[{\"a\": -Infinity}]"), BC_ERR_MALFORMED, 1, "write null",
                          .content_type = "application/json");
    assert_upload_refused(LITERAL("[{\"a\": \"b\\u0000\"}]"), BC_ERR_MALFORMED, 1, "Remove it",
                          .content_type = "application/json");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_python_writes_beyond_json_is_named),
        cmocka_unit_test(both_shapes_give_one_table),
        cmocka_unit_test(a_key_may_first_come_late),
        cmocka_unit_test(numbers_keep_their_text),
        cmocka_unit_test(broken_documents_are_refused_with_their_line),
        cmocka_unit_test(limits_are_kept),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
