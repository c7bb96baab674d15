#include "server/machine.h"
#include "tests/support/check.h"
#include "tests/support/temp_folder.h"

/* `files` is names and contents in turn, and ends with NULL. */
static void expect_resources(const char *membership, const char *const *files, size_t threads,
                             size_t memory) {
    temp_path root = temp_folder_new();
    for (; *files; files += 2) {
        temp_file_write(&root, files[0], files[1]);
    }
    server_resources resources = {.threads = 16, .memory = 8000};
    server_apply_cgroups(temp_file_write(&root, "membership", membership).text, root.text,
                         &resources);
    temp_folder_remove(&root);
    assert_int_equal(resources.threads, threads);
    assert_int_equal(resources.memory, memory);
}

static void a_container_has_its_limits_at_the_root(void **state) {
    (void)state;
    const char *files[] = {"cpu.max", "150000 100000\n", "memory.max", "512\n", NULL};
    expect_resources("0::/\n", files, 2, 512);
}

static void the_tightest_ancestor_counts(void **state) {
    (void)state;
    const char *files[] = {"a/cpu.max",
                           "400000 100000\n",
                           "a/b/cpu.max",
                           "max 100000\n",
                           "a/memory.max",
                           "4000\n",
                           "a/b/memory.high",
                           "3000\n",
                           "a/b/memory.max",
                           "max\n",
                           "c/memory.max",
                           "1\n",
                           NULL};
    expect_resources("0::/a/b\n", files, 4, 3000);
}

static void version_one_has_a_mount_for_each_controller(void **state) {
    (void)state;
    const char *files[] = {"cpu,cpuacct/cpu.cfs_quota_us",
                           "50000\n",
                           "cpu,cpuacct/cpu.cfs_period_us",
                           "100000\n",
                           "memory/memory.limit_in_bytes",
                           "2048\n",
                           NULL};
    expect_resources("4:memory:/docker/host-path\n1:cpu,cpuacct:/docker/host-path\n", files, 1,
                     2048);
}

static void no_limit_changes_nothing(void **state) {
    (void)state;
    const char *files[] = {"cpu/cpu.cfs_quota_us",
                           "-1\n",
                           "cpu/cpu.cfs_period_us",
                           "100000\n",
                           "memory/memory.limit_in_bytes",
                           "9223372036854771712\n",
                           "cpu.max",
                           "6400000 100000\n",
                           NULL};
    expect_resources("4:memory:/\n1:cpu:/\nnonsense\n0::/\n", files, 16, 8000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_container_has_its_limits_at_the_root),
        cmocka_unit_test(the_tightest_ancestor_counts),
        cmocka_unit_test(version_one_has_a_mount_for_each_controller),
        cmocka_unit_test(no_limit_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
