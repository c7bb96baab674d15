#include "server/http/exchange.h"
#include "tests/support/check.h"

static void only_loopback_itself_is_loopback(void **state) {
    (void)state;
    const char *local[] = {"localhost", "LocalHost:80", "127.0.0.1:8470", "127.255.255.254",
                           "[::1]:1"};
    const char *other[] = {
        "",         ":80",  "localhost.example", "127.0.0.1.example",       "0.0.0.0:80",
        "[::]:80",  "[::1", "127.100.100.1000",  "127.100.100.100.example", "local",
        "128.0.0.1"};
    for (size_t i = 0; i < BC_COUNT(local); i++) {
        assert_true(http_is_loopback_host(local[i]));
    }
    for (size_t i = 0; i < BC_COUNT(other); i++) {
        assert_false(http_is_loopback_host(other[i]));
    }
}

static void a_listed_name_matches_whole(void **state) {
    (void)state;
    const char *list = "a.example, b.example,";
    assert_true(http_is_listed_host("A.example:443", list));
    assert_true(http_is_listed_host("b.example", list));
    assert_false(http_is_listed_host("a.example.test", list));
    assert_false(http_is_listed_host("example", list));
    assert_false(http_is_listed_host("", list));
    assert_false(http_is_listed_host("a.example", NULL));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_loopback_itself_is_loopback),
        cmocka_unit_test(a_listed_name_matches_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
