#include "core/base/arena.h"
#include "core/base/products.h"
#include "core/base/random.h"
#include "tests/support/check.h"

/* Lengths on both sides of each block size. */
static const size_t LENGTHS[] = {0, 1, 3, 4, 7, 8, 9, 13, 31, 32, 37, 511, 512, 515, 1030};

static bc_columns normal_columns(bc_arena *arena, size_t count, size_t length) {
    bc_random random = bc_random_stream(length, "products", count);
    size_t stride = length + 1;
    double *values = BC_NEW(arena, double, (count * stride));
    assert_non_null(values);
    for (size_t i = 0; i < count * stride; i++) {
        values[i] = i % stride < length ? bc_random_normal(&random) : NAN;
    }
    return (bc_columns){values, count, stride};
}

static double at(bc_columns columns, size_t column, size_t row) {
    return columns.values[column * columns.stride + row];
}

static void check_dots(size_t left, size_t right, size_t length) {
    BC_SCRATCH(arena);
    bc_columns a = normal_columns(&arena, left, length), b = normal_columns(&arena, right, length);
    size_t stride = right + 1;
    double *sums = BC_NEW(&arena, double, (left * stride));
    bc_add_dots(a, b, length, sums, stride);
    bc_add_dots_in_lanes(a, b, length, sums, stride);
    for (size_t entry = 0; entry < left * stride; entry++) {
        double dot = 0;
        for (size_t row = 0; entry % stride < right && row < length; row++) {
            dot += at(a, entry / stride, row) * at(b, entry % stride, row);
        }
        assert_close(sums[entry], 2 * dot, 1e-11);
    }
}

static void check_combinations(size_t terms, size_t count, size_t length, bool shifted) {
    BC_SCRATCH(arena);
    bc_columns x = normal_columns(&arena, terms, length);
    bc_columns betas = normal_columns(&arena, count, terms);
    const double *offset = shifted ? normal_columns(&arena, 1, length).values : NULL;
    double *chosen = BC_NEW(&arena, double, (count * length));
    double *own = BC_NEW(&arena, double, (count * length));
    bc_combine(x, length, betas, offset, chosen);
    bc_combine_in_lanes(x, length, betas, offset, own);
    for (size_t entry = 0; entry < count * length; entry++) {
        double sum = offset ? offset[entry % length] : 0;
        for (size_t j = 0; j < terms; j++) {
            sum += at(x, j, entry % length) * at(betas, entry / length, j);
        }
        assert_close(chosen[entry], sum, 1e-12);
        assert_close(own[entry], sum, 1e-12);
    }
}

static void dots_match_plain_loops_at_every_shape(void **state) {
    (void)state;
    for (size_t l = 0; l < BC_COUNT(LENGTHS); l++) {
        for (size_t shape = 0; shape < 45; shape++) {
            check_dots(1 + shape / 5, 1 + shape % 5, LENGTHS[l]);
        }
    }
}

static void combinations_match_plain_loops_at_every_shape(void **state) {
    (void)state;
    for (size_t l = 0; l < BC_COUNT(LENGTHS); l++) {
        for (size_t count = 1; count <= 9; count++) {
            check_combinations(count % 2 ? 60 : count, count, LENGTHS[l], false);
            check_combinations(count % 2 ? count : 60, count, LENGTHS[l], true);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(dots_match_plain_loops_at_every_shape),
        cmocka_unit_test(combinations_match_plain_loops_at_every_shape)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
