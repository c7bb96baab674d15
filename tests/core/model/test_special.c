#include "core/base/arena.h"
#include "core/model/special.h"
#include "tests/support/check.h"

#define EULER 0.57721566490153286061

enum { POINTS = 403 };

/* From 1e-10 to 1e10, evenly in the log. The count leaves a tail after the last full vector. */
static void spread_points(double *x) {
    for (size_t i = 0; i < POINTS; i++) {
        x[i] = pow(10, -10 + 20.0 * i / (POINTS - 1));
    }
}

static void known_values(void **state) {
    (void)state;
    assert_close(bc_log_gamma(0.5), log(M_PI) / 2, 1e-15);
    assert_close(bc_log_gamma(11), log(3628800), 1e-15);
    assert_close(bc_digamma(1), -EULER, 2e-15);
    assert_close(bc_digamma(0.5), -EULER - 2 * M_LN2, 2e-15);
    assert_close(bc_trigamma(1), M_PI * M_PI / 6, 2e-15);
    assert_close(bc_trigamma(0.5), M_PI * M_PI / 2, 2e-15);
    assert_true(isnan(bc_log_gamma(-0.5)) && isnan(bc_digamma(-0.5)) && isnan(bc_trigamma(-0.5)));
}

static void vector_forms_match_the_plain_ones(void **state) {
    (void)state;
    double x[POINTS], log_gammas[POINTS], digammas[POINTS], trigammas[POINTS];
    spread_points(x);
    bc_log_gamma_each(x, POINTS, log_gammas);
    bc_digamma_each(x, POINTS, digammas);
    bc_trigamma_each(x, POINTS, trigammas);
    for (size_t i = 0; i < POINTS; i++) {
        assert_close(log_gammas[i], bc_log_gamma(x[i]), 2e-14);
        assert_close(digammas[i], bc_digamma(x[i]), 4e-15);
        assert_close(trigammas[i] / bc_trigamma(x[i]), 1, 4e-15);
    }
}

/* Legendre's duplication formula ties each x to points that take another branch. */
static void duplication_formulas_hold(void **state) {
    (void)state;
    double points[POINTS];
    spread_points(points);
    for (size_t i = 0; i < POINTS; i++) {
        double x = points[i];
        assert_close((bc_digamma(x) + bc_digamma(x + 0.5)) / 2 + M_LN2, bc_digamma(2 * x), 4e-15);
        assert_close((bc_trigamma(x) + bc_trigamma(x + 0.5)) / bc_trigamma(2 * x), 4, 4e-15);
    }
}

static void rising_factorials_do_not_cancel(void **state) {
    (void)state;
    const double steps[] = {0, 1, 2, 3, 5, 9, 10, 11, 40, 700};
    double x[POINTS], out[BC_COUNT(steps)];
    spread_points(x);
    for (size_t i = 0; i < POINTS; i++) {
        bc_log_rising_each(x[i], steps, BC_COUNT(steps), out);
        for (size_t j = 0; j < BC_COUNT(steps); j++) {
            long double sum = 0;
            for (int k = 0; k < steps[j]; k++) {
                sum += logl((long double)x[i] + k);
            }
            assert_close(out[j], sum, 3e-14);
        }
    }
}

static void logistic_forms_do_not_overflow(void **state) {
    (void)state;
    assert_close(bc_log1p_exp(1000), 1000, 0);
    assert_close(bc_log1p_exp(-50) / exp(-50), 1, 1e-15);
    assert_close(bc_inv_logit(log(3)), 0.75, 1e-15);
    assert_close(bc_inv_logit(-1000), 0, 0);
    assert_close(bc_log_sum_exp((double[]){1000, 1000, -INFINITY}, 3), 1000 + M_LN2, 1e-15);
    assert_true(bc_log_sum_exp((double[]){-INFINITY}, 1) == -INFINITY);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(known_values),
        cmocka_unit_test(vector_forms_match_the_plain_ones),
        cmocka_unit_test(duplication_formulas_hold),
        cmocka_unit_test(rising_factorials_do_not_cancel),
        cmocka_unit_test(logistic_forms_do_not_overflow),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
