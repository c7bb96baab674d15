#include "core/base/random.h"
#include "core/infer/intervals.h"
#include "tests/support/check.h"

#include <stdlib.h>

enum { MOST = 1000 };

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Skewed values put one bound outside the first guess, and rounded ones have ties. */
static void bounds_are_the_order_statistics(void **state) {
    (void)state;
    bc_random random = bc_random_stream(1, "test", 0);
    double values[MOST], work[MOST], bounds[2];
    for (size_t count = 1; count <= MOST; count += 37) {
        for (int discrete = 0; discrete < 2; discrete++) {
            for (size_t s = 0; s < count; s++) {
                double value = exp(bc_random_normal(&random));
                values[s] = discrete ? floor(value) : value;
            }
            bc_tail tail = bc_tail_of(count % 3 ? 0.9 : 0.4);
            bc_sample_interval(values, count, tail, discrete, work, bounds);
            qsort(values, count, sizeof *values, ascending);
            double position = fmax(tail.mass * (count + 1), 1), share = position - floor(position);
            size_t low = (size_t)position - 1, high = count - 1 - low;
            bool between = !discrete && count > 1;
            assert_close(bounds[0],
                         values[low] + (between ? share * (values[low + 1] - values[low]) : 0),
                         1e-12);
            assert_close(bounds[1],
                         values[high] - (between ? share * (values[high] - values[high - 1]) : 0),
                         1e-12);
        }
    }
}

static void values_that_are_not_finite_have_no_bounds(void **state) {
    (void)state;
    double work[3], bounds[2];
    bc_sample_interval((double[]){1, NAN, 2}, 3, bc_tail_of(0.9), false, work, bounds);
    assert_true(isnan(bounds[0]) && isnan(bounds[1]));
}

static void a_mixture_has_its_tail_beyond_each_bound(void **state) {
    (void)state;
    bc_random random = bc_random_stream(2, "test", 0);
    double means[MOST], sds[MOST], bounds[2];
    const double spreads[] = {0, 0.01, 1, 1000}, intervals[] = {0.5, 0.999, 0.9, 0.9};
    for (size_t k = 0; k < 4; k++) {
        for (size_t s = 0; s < MOST; s++) {
            means[s] = 50 + spreads[k] * (bc_random_normal(&random) + (s % 3 == 0 ? 20 : 0));
            sds[s] = exp(k * 0.5 * bc_random_normal(&random));
        }
        bc_tail tail = bc_tail_of(intervals[k]);
        bc_normal_mixture_interval(means, sds, MOST, tail, bounds);
        for (size_t side = 0; side < 2; side++) {
            double mass = 0;
            for (size_t s = 0; s < MOST; s++) {
                mass += (1 + erf((bounds[side] - means[s]) / sds[s] / sqrt(2))) / 2 / MOST;
            }
            assert_close(mass, (1 + (side ? 1 : -1) * intervals[k]) / 2, 1e-5);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bounds_are_the_order_statistics),
        cmocka_unit_test(values_that_are_not_finite_have_no_bounds),
        cmocka_unit_test(a_mixture_has_its_tail_beyond_each_bound),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
