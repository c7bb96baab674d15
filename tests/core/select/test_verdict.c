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

/* Only its figures are left. */
static bc_comparison compared(const sampled *coreset, size_t most) {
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
    return (bc_comparison){.joint_kl = comparison.joint_kl, .kl = comparison.kl};
}

static double kl_of(const sampled *coreset, size_t most) {
    return compared(coreset, most).kl;
}

static void gaussians_give_their_closed_form(void **state) {
    (void)state;
    const double cases[][2] = {{0.1, 1}, {0.45, 1}, {1, 1}, {0, 1.3}, {0.3, 2}, {0, 0.9}};
    for (size_t k = 0; k < BC_COUNT(cases); k++) {
        double mean = cases[k][0], sd = cases[k][1];
        double kl = (pow(sd - 1 / sd, 2) + mean * mean * (1 + pow(sd, -2))) / 4;
        double farthest_quantile = mean + 1.645 * fabs(sd - 1);
        for (int flattened = 0; flattened < 2; flattened++) {
            sampled coreset = normal_coreset(mean, sd, 0.6 * flattened);
            bc_comparison all = compared(&coreset, SIZE_MAX);
            assert_close(all.joint_kl / kl, 1, 0.12);
            assert_close(compared(&coreset, 512).joint_kl / kl, 1, 0.25);
            assert_close(sqrt(2 * all.kl) / farthest_quantile, 1, 0.2);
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

/* The same in each of many dimensions, but for the coreset's mean. That is `shift` away, along the
 * first `shifted` of them. */
static double wide_kl(size_t shifted, double shift, uint64_t seed) {
    enum { WIDTH = 1500, COUNT = 256 };
    BC_SCRATCH(arena);
    bc_table table = {.rows = 2};
    for (size_t j = 0; j < WIDTH; j++) {
        table_add_numbers(&table, &arena, bc_arena_printf(&arena, "x%zu", j), (double[]){-1, 1});
    }
    bc_model_spec spec = default_spec("gaussian");
    spec.variance = 2;
    spec.standardize = false;
    bc_data data = fit_data(&spec, &table, &arena);
    double *thetas = BC_NEW(&arena, double, (size_t)COUNT *WIDTH), log_likelihoods[COUNT] = {0};
    bc_random random = bc_random_stream(seed, "test", 0);
    for (size_t k = 0; k < (size_t)COUNT * WIDTH; k++) {
        double z = bc_random_normal(&random);
        thetas[k] = z + (k % WIDTH < shifted ? shift / sqrt((double)shifted) : 0);
        log_likelihoods[k / WIDTH] -= z * z / 2;
    }
    bc_coreset_draws draws = {COUNT, thetas, log_likelihoods, 0};
    bc_comparison comparison;
    bc_error error;
    assert_ok(bc_compare_at_draws(&data, &draws, 64, &arena, &comparison, &error), error);
    return comparison.kl;
}

/* The largest of so many noisy estimates must not raise a KL of 0.04, or hide one of 0.25. */
static void few_draws_judge_many_parameters(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 6; seed++) {
        size_t shifted = seed % 2 ? 1 : 1500;
        assert_int_equal(bc_verdict_of(wide_kl(shifted, sqrt(0.08), seed)), BC_GOOD);
        assert_int_equal(bc_verdict_of(wide_kl(shifted, sqrt(0.5), seed)), BC_FAIR);
    }
}

/* The coreset has a tenth of the mass past 1.28 that it should: a KL of 0.1, and a 95% quantile of
 * 1.09 for 1.64. */
static void a_lost_tail_counts_by_its_quantile(void **state) {
    (void)state;
    sampled coreset = {0};
    bc_random random = bc_random_stream(3, "test", 0);
    for (size_t s = 0; s < DRAWS;) {
        double theta = bc_random_normal(&random), kept = theta > 1.28 ? 0.1 : 1;
        coreset.thetas[s] = theta;
        coreset.log_likelihoods[s] = log_normal(theta, 0, 1) + log(kept);
        s += bc_random_uniform(&random) < kept;
    }
    assert_close(kl_of(&coreset, SIZE_MAX), 0.55 * 0.55 / 2, 0.03);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gaussians_give_their_closed_form),
        cmocka_unit_test(the_same_likelihood_has_no_divergence),
        cmocka_unit_test(a_rare_far_mode_is_poor),
        cmocka_unit_test(one_draw_past_a_wall_is_no_alarm),
        cmocka_unit_test(few_draws_judge_many_parameters),
        cmocka_unit_test(a_lost_tail_counts_by_its_quantile),
        cmocka_unit_test(draws_that_all_rows_rule_out_are_infinitely_wrong),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
