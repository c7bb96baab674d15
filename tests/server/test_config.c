#include "server/config.h"
#include "tests/support/check.h"
#include "tests/support/temp_folder.h"

#include <stdlib.h>

static bc_arena arena;
static server_config config;
static bc_error error;

static bc_status read_list(const char *const *arguments) {
    int count = 0;
    while (arguments[count]) {
        count++;
    }
    return server_config_read(count, (char **)arguments, &arena, &config, &error);
}

#define READ(...) read_list((const char *[]){"bcored", __VA_ARGS__, NULL})

static int reset(void **state) {
    (void)state;
    bc_arena_free(&arena);
    return clearenv() || setenv("HOME", "/home/me", 1);
}

static void the_default_is_loopback_and_the_xdg_folder(void **state) {
    (void)state;
    assert_ok(READ(NULL), error);
    assert_string_equal(config.listen, "127.0.0.1:8470");
    assert_string_equal(config.data_dir, "/home/me/.local/share/bcore");
    assert_int_equal(config.max_upload, UINT64_C(8) << 30);
    setenv("XDG_DATA_HOME", "/data", 1);
    assert_ok(READ(NULL), error);
    assert_string_equal(config.data_dir, "/data/bcore");
    setenv("XDG_DATA_HOME", "relative", 1);
    assert_ok(READ(NULL), error);
    assert_string_equal(config.data_dir, "/home/me/.local/share/bcore");
    unsetenv("HOME");
    assert_refused(READ(NULL), BC_ERR_FIELD, error, "--data-dir");
}

static void a_flag_beats_its_twin(void **state) {
    (void)state;
    setenv("BCORED_THREADS", "wrong", 1);
    setenv("BCORED_DATA_DIR", "/twin", 1);
    setenv("BCORED_VERSION", "1.2", 1);
    assert_ok(READ("--threads=20"), error);
    assert_int_equal(config.threads, 20);
    assert_int_equal(config.max_running, 80);
    assert_string_equal(config.data_dir, "/twin");
    assert_false(config.version);
    assert_refused(READ(NULL), BC_ERR_FIELD, error, "BCORED_THREADS");
}

static void sizes_take_binary_units(void **state) {
    (void)state;
    const struct {
        const char *text;
        size_t bytes;
    } sizes[] = {
        {"100", 100}, {"2k", 2048}, {"64MiB", 64 << 20}, {"1.5G", 3U << 29}, {"1gb", 1 << 30}};
    for (size_t i = 0; i < BC_COUNT(sizes); i++) {
        assert_ok(READ("--max-memory", sizes[i].text), error);
        assert_int_equal(config.max_memory, sizes[i].bytes);
    }
    const char *wrong[] = {"0", "-1G", "G", "1X", "1GG", "nan", "inf", "1e30"};
    for (size_t i = 0; i < BC_COUNT(wrong); i++) {
        assert_refused(READ("--max-upload", wrong[i]), BC_ERR_FIELD, error, "--max-upload");
    }
}

static void wrong_usage_says_what_to_change(void **state) {
    (void)state;
    assert_refused(READ("--thread", "2"), BC_ERR_UNKNOWN_FIELD, error, "--threads");
    assert_refused(READ("threads"), BC_ERR_UNKNOWN_FIELD, error, "--threads");
    assert_refused(READ("--threads"), BC_ERR_FIELD, error, "needs a value");
    assert_refused(READ("--data-dir", "--worker"), BC_ERR_FIELD, error, "needs a value");
    assert_refused(READ("--threads", "0"), BC_ERR_FIELD, error, "1 to 64");
    assert_refused(READ("--threads", "65"), BC_ERR_FIELD, error, "1 to 64");
    assert_refused(READ("--tls-key", "key.pem"), BC_ERR_FIELD, error, "--tls-cert");
}

static void an_allowed_host_is_a_bare_name(void **state) {
    (void)state;
    assert_ok(READ("--allow-host", "a.org,[fd00::1], 10.0.0.1"), error);
    const char *wrong[] = {"a.org:8470", "b,https://a.org", "*.a.org", "fd00::1", "[::2]:80"};
    for (size_t i = 0; i < BC_COUNT(wrong); i++) {
        assert_refused(READ("--allow-host", wrong[i]), BC_ERR_FIELD, error, "no scheme, port");
    }
}

static void a_worker_needs_both_urls_and_no_home(void **state) {
    (void)state;
    unsetenv("HOME");
    assert_refused(READ("--worker", "--nats", "nats://a"), BC_ERR_FIELD, error, "--coordinator");
    setenv("BCORED_WORKER", "true", 1);
    setenv("BCORED_COORDINATOR", "https://b", 1);
    assert_refused(READ(NULL), BC_ERR_FIELD, error, "--nats");
    setenv("BCORED_NATS", "tls://a", 1);
    assert_ok(READ(NULL), error);
    assert_refused(READ("--worker=false", "--data-dir=d"), BC_ERR_FIELD, error, "--worker");
    assert_refused(READ("--nats", "a:4222"), BC_ERR_FIELD, error, "nats://");
    assert_refused(READ("--coordinator", "http://"), BC_ERR_FIELD, error, "https://");
    assert_refused(READ("--nats-cert", "cert.pem"), BC_ERR_FIELD, error, "--nats-key");
    assert_refused(READ("--nats-creds", "absent.creds"), BC_ERR_FIELD, error, "absent.creds");
}

static void a_token_is_one_line(void **state) {
    (void)state;
    temp_path folder = temp_folder_new();
    assert_ok(READ("--token-file", temp_file_write(&folder, "token", " s3cret\r\n").text), error);
    assert_string_equal(config.token, "s3cret");
    const char *wrong[] = {"", "\n", "two words", "two\nlines"};
    for (size_t i = 0; i < BC_COUNT(wrong); i++) {
        temp_path file = temp_file_write(&folder, "token", wrong[i]);
        assert_refused(READ("--token-file", file.text), BC_ERR_FIELD, error, "one line");
    }
    assert_refused(READ("--token-file", folder.text), BC_ERR_FIELD, error, "Cannot read");
    temp_folder_remove(&folder);
    assert_refused(READ("--token-file", folder.text), BC_ERR_FIELD, error, "Cannot read");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(the_default_is_loopback_and_the_xdg_folder, reset),
        cmocka_unit_test_setup(a_flag_beats_its_twin, reset),
        cmocka_unit_test_setup(sizes_take_binary_units, reset),
        cmocka_unit_test_setup(wrong_usage_says_what_to_change, reset),
        cmocka_unit_test_setup(an_allowed_host_is_a_bare_name, reset),
        cmocka_unit_test_setup(a_worker_needs_both_urls_and_no_home, reset),
        cmocka_unit_test_setup(a_token_is_one_line, reset),
    };
    return cmocka_run_group_tests(tests, NULL, reset);
}
