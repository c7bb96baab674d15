#include "core/base/numerals.h"
#include "core/base/random.h"
#include "core/model/design/number_index.h"
#include "tests/support/check.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static double by_search(const double *numbers, size_t count, double value) {
    double position = isnan(value) ? NAN : -1;
    for (size_t n = 0, found = 0; n < count; n++) {
        if (numbers[n] == value) {
            position = found++ ? -1 : (double)n;
        }
    }
    return position;
}

static void an_index_agrees_with_a_search(void **state) {
    (void)state;
    enum { MOST = 200 };
    const double steps[] = {1, 0.1, 1e6, 1e300};
    bc_random random = bc_random_stream(1, "test", 0);
    for (size_t trial = 0; trial < 400; trial++) {
        BC_SCRATCH(arena);
        double numbers[MOST], values[MOST], found[MOST], step = steps[trial % 4];
        size_t count = bc_random_below(&random, trial % 3 ? MOST : 12);
        for (size_t i = 0; i < MOST; i++) {
            numbers[i] = step * ((double)bc_random_below(&random, 2 * count + 1) - 5);
            values[i] = step * ((double)bc_random_below(&random, 6 * count + 9) / 2 - 7);
        }
        numbers[3] = values[0] = NAN;
        values[1] = -0.0;
        bc_number_index index = bc_number_index_of(numbers, count, &arena);
        bc_number_index_find(&index, MOST, values, found);
        assert_true(isnan(found[0]));
        for (size_t i = 1; i < MOST; i++) {
            assert_true(found[i] == by_search(numbers, count, values[i]));
        }
    }
}

static void numerals_agree_with_the_c_locale(void **state) {
    (void)state;
    const char *const texts[] = {"1.5x",    "+2", "-.5e1", "0x1F", "1e999",
                                 "-1e-999", "1e", "--1",   "x"};
    for (size_t t = 0; t < BC_COUNT(texts); t++) {
        char *end;
        double value = 0, expected = strtod(texts[t], &end);
        size_t length = bc_read_numeral(texts[t], &value);
        assert_int_equal(length, end - texts[t]);
        assert_true(!length || value == expected);
    }
    const double values[] = {100000, 0.1, 1.0 / 3, 0.1 + 0.2, 1e15, 1e-5, -1234567890123456789.0};
    const int digits[] = {15, 15, 16, 17, 15, 15, 17};
    for (size_t v = 0; v < BC_COUNT(values); v++) {
        char text[BC_NUMERAL_SIZE], expected[BC_NUMERAL_SIZE];
        bc_write_numeral(values[v], text);
        snprintf(expected, sizeof expected, "%.*g", digits[v], values[v]);
        assert_string_equal(text, expected);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_index_agrees_with_a_search),
        cmocka_unit_test(numerals_agree_with_the_c_locale),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
