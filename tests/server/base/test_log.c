#include "server/base/log.h"
#include "tests/support/check.h"

static void nothing_can_end_a_line_or_a_value(void **state) {
    (void)state;
    assert_string_equal(server_escape("a b\n\"\\\x1b[0m\xc2\x9b").text,
                        "a b\\x0a\\x22\\x5c\\x1b[0m\\xc2\\x9b");
}

static void long_text_is_cut_between_escapes(void **state) {
    (void)state;
    for (size_t plain = 0; plain < 4; plain++) {
        char text[2000] = {0};
        memset(text, '\n', sizeof text - 1);
        memset(text, 'a', plain);
        server_escaped escaped = server_escape(text);
        size_t length = strnlen(escaped.text, sizeof escaped.text);
        assert_in_range(length, 1000, sizeof escaped.text - 1);
        assert_string_equal(escaped.text + length - strlen("\\x0a..."), "\\x0a...");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nothing_can_end_a_line_or_a_value),
        cmocka_unit_test(long_text_is_cut_between_escapes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
