#include "tests/support/check.h"

#include "core/base/random.h"
#include "core/base/rows.h"
#include "core/base/strings.h"

static void an_arena_remembers_a_size_that_overflows(void **state) {
    (void)state;
    BC_SCRATCH(arena);
    bc_error error;
    assert_non_null(BC_NEW(&arena, double, 0));
    assert_int_equal((uintptr_t)BC_NEW(&arena, double, 1000) % 64, 0);
    assert_ok(bc_arena_status(&arena, &error), error);
    assert_null(BC_NEW(&arena, double, SIZE_MAX / 8 + 2));
    assert_non_null(BC_NEW(&arena, double, 1));
    assert_refused(bc_arena_status(&arena, &error), BC_ERR_MEMORY, error, "memory");
}

static void a_reader_stops_at_the_end(void **state) {
    (void)state;
    double values[] = {1, 2, 3};
    bc_reader reader = {(const char *)values, sizeof values, false};
    bc_error error;
    assert_ptr_equal(BC_TAKE(&reader, double, 2), values);
    assert_null(BC_TAKE(&reader, double, 2));
    assert_null(BC_TAKE(&reader, double, 1));
    assert_refused(bc_reader_status(&reader, &error), BC_ERR_CORRUPT, error, "ends early");
}

static void error_text_is_always_utf8(void **state) {
    (void)state;
    bc_error error;
    bc_error_set(&error, BC_ERR_DATA, "", 3,
                 "gr\xF6\xDF"
                 "e",
                 "%.4s|\xED\xA0\x80|%s", "日本", "é😀");
    assert_string_equal(error.detail, "日||é😀");
    assert_string_equal(error.column, "gre");
    bc_error_set(&error, BC_ERR_DATA, "", -1, "", "again: %s", error.detail);
    assert_string_equal(error.detail, "again: 日||é😀");
}

static void the_nearest_name_ignores_letter_case(void **state) {
    (void)state;
    const char *names[] = {"weights", "size", "seed"};
    assert_string_equal(bc_nearest_name("SIZ", names, 3), "size");
    assert_string_equal(bc_nearest_name("wieght", names, 3), "weights");
    assert_null(bc_nearest_name("size", names, 0));
}

static void streams_differ_by_seed_purpose_and_index(void **state) {
    (void)state;
    bc_random streams[] = {bc_random_stream(1, "a", 0), bc_random_stream(2, "a", 0),
                           bc_random_stream(1, "b", 0), bc_random_stream(1, "a", 1)};
    uint64_t first[4];
    for (size_t i = 0; i < 4; i++) {
        first[i] = bc_random_bits(&streams[i]);
        assert_true(i == 0 || first[i] != first[0]);
    }
    bc_random_seek(&streams[0], 1);
    assert_int_equal(bc_random_bits(&streams[0]), first[3]);
}

static void variates_have_their_moments(void **state) {
    (void)state;
    enum { COUNT = 100000 };
    const double means[] = {0.5, 0, 0.3, 7, 4.5}, variances[] = {1.0 / 12, 1, 0.3, 7, 8.25};
    double sums[5] = {0}, squares[5] = {0};
    bc_random random = bc_random_stream(0, "test", 0);
    for (int i = 0; i < COUNT; i++) {
        double values[] = {bc_random_uniform(&random), bc_random_normal(&random),
                           bc_random_gamma(&random, 0.3), bc_random_gamma(&random, 7),
                           (double)bc_random_below(&random, 10)};
        for (size_t k = 0; k < 5; k++) {
            sums[k] += values[k];
            squares[k] += (values[k] - means[k]) * (values[k] - means[k]);
        }
    }
    for (size_t k = 0; k < 5; k++) {
        assert_at_most(fabs(sums[k] / COUNT - means[k]), 4 * sqrt(variances[k] / COUNT));
        assert_close(squares[k] / COUNT / variances[k], 1, 0.05);
    }
}

static void rows_survive_packing_and_merge_when_sorted(void **state) {
    (void)state;
    BC_SCRATCH(arena);
    BC_SCRATCH_BUFFER(packed);
    bc_error error;
    bc_rows rows = {.count = 3,
                    .width = 2,
                    .stride = 3,
                    .ids = (int64_t[]){9, 4, 9},
                    .weights = (double[]){1, 2, 0.5},
                    .values = (double[]){90, 40, 90, 91, 41, 91}};
    bc_rows unpacked, sorted;
    bc_rows_pack(&rows, &packed);
    assert_ok(bc_rows_unpack(packed.bytes, packed.size, 2, &arena, &unpacked, &error), error);
    assert_ok(bc_rows_sorted(&unpacked, &arena, &sorted, &error), error);
    assert_int_equal(sorted.count, 2);
    assert_memory_equal(sorted.ids, ((int64_t[]){4, 9}), 2 * sizeof(int64_t));
    assert_memory_equal(sorted.weights, ((double[]){2, 1.5}), 2 * sizeof(double));
    assert_memory_equal(bc_rows_column(&sorted, 1), ((double[]){41, 91}), 2 * sizeof(double));
    assert_refused(bc_rows_unpack(packed.bytes, packed.size - 8, 2, &arena, &unpacked, &error),
                   BC_ERR_CORRUPT, error, "middle");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_arena_remembers_a_size_that_overflows),
        cmocka_unit_test(a_reader_stops_at_the_end),
        cmocka_unit_test(error_text_is_always_utf8),
        cmocka_unit_test(the_nearest_name_ignores_letter_case),
        cmocka_unit_test(streams_differ_by_seed_purpose_and_index),
        cmocka_unit_test(variates_have_their_moments),
        cmocka_unit_test(rows_survive_packing_and_merge_when_sorted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
