#include "core/base/random.h"
#include "core/infer/ordering.h"
#include "tests/support/check.h"

#include <stdbool.h>

enum { COUNT = 3000, SHAPES = 6 };

/* Plain, tied, beyond a float at either end, in two tight clumps, and with heavy tails. */
static double shaped(size_t shape, double z) {
    const double values[SHAPES] = {
        z, floor(z), z * 1e-300, z * 1e300, (z > 0 ? 1e6 : 0) + z * 1e-6, exp(40 * z)};
    return values[shape];
}

static void values_of_any_shape_come_out_in_order_with_their_places(void **state) {
    (void)state;
    bc_random random = bc_random_stream(1, "test", 0);
    static double values[COUNT];
    static uint64_t work[2 * COUNT];
    static bc_placed sorted[COUNT];
    for (size_t shape = 0; shape < SHAPES; shape++) {
        for (size_t i = 0; i < COUNT; i++) {
            values[i] = shaped(shape, bc_random_normal(&random));
        }
        bc_sort_placed(values, COUNT, work, sorted);
        bool seen[COUNT] = {0};
        for (size_t i = 0; i < COUNT; i++) {
            assert_true(i == 0 || sorted[i - 1].value <= sorted[i].value);
            assert_true(values[sorted[i].place] == sorted[i].value && !seen[sorted[i].place]);
            seen[sorted[i].place] = true;
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_of_any_shape_come_out_in_order_with_their_places),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
