/* All rows give the likelihood N(θ | 0, 1), and the coreset is whatever a test says it is. */
#include "tests/support/check.h"
#include "tests/support/tables.h"

#include "core/select/verdict.h"

enum { DRAWS = 4000 };

typedef struct {
    double thetas[DRAWS], log_likelihoods[DRAWS], flattening;
} sampled;

static double log_normal(double x, double mean, double sd) {
    return -pow((x - mean) / sd, 2) / 2 - log(sd);
}

static sampled normal_coreset(double mean, double sd, double flattening) {
    sampled coreset = {.flattening = flattening};
    bc_random random = bc_random_stream(3, "test", 0);
    for (size_t s = 0; s < DRAWS; s++) {
        coreset.thetas[s] = mean + sd / sqrt(1 - flattening) * bc_random_normal(&random);
        coreset.log_likelihoods[s] = log_normal(coreset.thetas[s], mean, sd) + 1234;
    }
    return coreset;
}

static double kl_of(const sampled *coreset, size_t most) {
    BC_SCRATCH(arena);
    bc_table table = {.rows = 4};
    table_add_numbers(&table, &arena, "x", (double[]){-3, -1, 1, 3});
    bc_model_spec spec = default_spec("gaussian");
    spec.variance = 4;
    spec.standardize = false;
    bc_data data = fit_data(&spec, &table, &arena);
    bc_coreset_draws draws = {DRAWS, coreset->thetas, coreset->log_likelihoods,
                              coreset->flattening};
    bc_comparison comparison;
    bc_error error;
    assert_ok(bc_compare_at_draws(&data, &draws, most, &arena, &comparison, &error), error);
    assert_int_equal(comparison.count, bc_min(most, DRAWS));
    return comparison.kl;
}

static void gaussians_give_their_closed_form(void **state) {
    (void)state;
    const double cases[][2] = {{0.1, 1}, {0.45, 1}, {1, 1}, {0, 1.3}, {0.3, 2}, {0, 0.9}};
    for (size_t k = 0; k < BC_COUNT(cases); k++) {
        double mean = cases[k][0], sd = cases[k][1];
        double kl = (pow(sd - 1 / sd, 2) + mean * mean * (1 + pow(sd, -2))) / 4;
        for (int flattened = 0; flattened < 2; flattened++) {
            sampled coreset = normal_coreset(mean, sd, 0.6 * flattened);
            assert_close(kl_of(&coreset, SIZE_MAX) / kl, 1, 0.12);
            assert_close(kl_of(&coreset, 512) / kl, 1, 0.25);
        }
    }
}

static void the_same_likelihood_has_no_divergence(void **state) {
    (void)state;
    sampled coreset = normal_coreset(0, 1, 0);
    assert_at_most(kl_of(&coreset, 64), 1e-20);
}

/* An even thinning to 64 would miss these four draws, and their mass alone is a KL of 0.02. */
static void a_rare_far_mode_is_poor(void **state) {
    (void)state;
    sampled coreset = normal_coreset(0, 1, 0);
    for (size_t s = 100; s < 104; s++) {
        coreset.thetas[s] += 150;
    }
    assert_int_equal(bc_verdict_of(kl_of(&coreset, 64)), BC_POOR);
}

static void one_draw_past_a_wall_is_no_alarm(void **state) {
    (void)state;
    sampled coreset = normal_coreset(0, 1, 0);
    coreset.thetas[7] = 4;
    coreset.log_likelihoods[7] = 1e9;
    assert_int_equal(bc_verdict_of(kl_of(&coreset, 512)), BC_GOOD);
}

static void draws_that_all_rows_rule_out_are_infinitely_wrong(void **state) {
    (void)state;
    sampled coreset = normal_coreset(1e200, 1, 0);
    assert_true(isinf(kl_of(&coreset, 64)));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gaussians_give_their_closed_form),
        cmocka_unit_test(the_same_likelihood_has_no_divergence),
        cmocka_unit_test(a_rare_far_mode_is_poor),
        cmocka_unit_test(one_draw_past_a_wall_is_no_alarm),
        cmocka_unit_test(draws_that_all_rows_rule_out_are_infinitely_wrong),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
