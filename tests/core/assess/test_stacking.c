#include "core/assess/stacking.h"
#include "core/base/random.h"
#include "tests/support/check.h"

enum { ROWS = 200, MOST = 8 };

static void stack(const double *elpds, const double *weights, size_t rows, size_t models,
                  double *shares) {
    double copy[ROWS * MOST];
    memcpy(copy, elpds, rows * models * sizeof *copy);
    bc_error error;
    assert_ok(bc_stack(copy, weights, rows, models, &(bc_runtime){0}, shares, &error), error);
}

/* From stacking_weights in loo 2.5.1, with reltol = 1e-14. */
static void matches_r(void **state) {
    (void)state;
    const double centers[] = {-1, 0.2, 1, 5}, expected[] = {0.485817, 0.029008, 0.485176, 0.000000};
    double elpds[ROWS * 4], weights[ROWS], shares[4];
    for (size_t i = 0; i < ROWS; i++) {
        weights[i] = 1;
        for (size_t k = 0; k < 4; k++) {
            elpds[i * 4 + k] = -pow(1.5 * sin(i) - centers[k], 2);
        }
    }
    stack(elpds, weights, ROWS, 4, shares);
    for (size_t k = 0; k < 4; k++) {
        assert_close(shares[k], expected[k], 1e-4);
    }
}

static void models_that_each_own_a_row_get_its_weight_and_twins_share(void **state) {
    (void)state;
    double shares[3];
    stack((double[]){-900, -2000, -2000, -3000, -1, -1}, (double[]){1, 3}, 2, 3, shares);
    assert_close(shares[0], 0.25, 1e-8);
    assert_close(shares[1], 0.375, 1e-3);
    assert_close(shares[2], 0.375, 1e-3);
}

/* At the optimum, no model's mean ratio to the mixture is above 1. */
static void no_model_can_improve_the_mixture(void **state) {
    (void)state;
    bc_random random = bc_random_stream(1, "test", 0);
    double elpds[ROWS * MOST], weights[ROWS], shares[MOST];
    for (size_t trial = 0; trial < 200; trial++) {
        size_t models = 2 + trial % (MOST - 1);
        double spread = pow(10, 5 * bc_random_uniform(&random) - 3), total = 0, ratios[MOST] = {0};
        for (size_t k = 0; k < ROWS * models; k++) {
            elpds[k] = spread * (bc_random_normal(&random) - (k % models) * (trial % 3) * 0.3);
            weights[k / models] = exp(2 * bc_random_normal(&random));
        }
        stack(elpds, weights, ROWS, models, shares);
        for (size_t i = 0; i < ROWS; i++) {
            total += weights[i];
            for (size_t k = 0; k < models; k++) {
                double mixed = 0;
                for (size_t j = 0; j < models; j++) {
                    mixed += shares[j] * exp(elpds[i * models + j] - elpds[i * models + k]);
                }
                ratios[k] += weights[i] / mixed;
            }
        }
        for (size_t k = 0; k < models; k++) {
            assert_at_most(ratios[k] / total, 1 + 1e-8);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(matches_r),
        cmocka_unit_test(models_that_each_own_a_row_get_its_weight_and_twins_share),
        cmocka_unit_test(no_model_can_improve_the_mixture),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
