/* The whole method, on ordinary tables and on those that break simple versions of it. */
#include "tests/support/check.h"
#include "tests/support/tables.h"

#include "core/model/special.h"
#include "core/select/algorithms.h"
#include "core/select/pool.h"

typedef struct {
    bc_arena arena;
    bc_table table;
    bc_model_spec spec;
    bc_random random;
    bc_data data;
    bc_coreset coreset;
    double *x, *z, *y;
} fixture;

static int set_up(void **state) {
    *state = test_calloc(1, sizeof(fixture));
    return 0;
}

static int tear_down(void **state) {
    bc_arena_free(&((fixture *)*state)->arena);
    test_free(*state);
    return 0;
}

/* Standard normal x and z, and a y of zeros. */
static fixture *with_table(void **state, const char *family, int64_t rows) {
    fixture *f = *state;
    f->table = (bc_table){.rows = rows};
    f->random = bc_random_stream(11, "test", 0);
    f->spec = default_spec(family);
    f->spec.response = "y";
    f->x = table_add_column(&f->table, &f->arena, "x");
    f->z = table_add_column(&f->table, &f->arena, "z");
    f->y = table_add_column(&f->table, &f->arena, "y");
    for (int64_t i = 0; i < rows; i++) {
        f->x[i] = bc_random_normal(&f->random);
        f->z[i] = bc_random_normal(&f->random);
    }
    return f;
}

static fixture *with_logistic_table(void **state, int64_t rows) {
    fixture *f = with_table(state, "logistic", rows);
    for (int64_t i = 0; i < rows; i++) {
        f->y[i] = bc_random_uniform(&f->random) < bc_inv_logit(f->x[i] - f->z[i] / 2 - 1);
    }
    return f;
}

static const bc_coreset *build(fixture *f, bc_coreset_settings settings) {
    bc_error error;
    settings.selector = settings.selector ? settings.selector : bc_selector_named("nnls");
    f->data = fit_data(&f->spec, &f->table, &f->arena);
    assert_ok(bc_coreset_build(&f->data, &settings, &f->arena, &f->coreset, &error), error);
    const bc_rows *rows = &f->coreset.selection.rows;
    assert_in_range(rows->count, 1, settings.size);
    for (size_t i = 0; i < rows->count; i++) {
        assert_true(rows->weights[i] > 0 && isfinite(rows->weights[i]));
        assert_true(i == 0 || rows->ids[i] > rows->ids[i - 1]);
    }
    return &f->coreset;
}

static void assert_good(fixture *f, size_t size, double kl) {
    for (uint64_t seed = 0; seed < 3; seed++) {
        const bc_coreset *coreset = build(f, (bc_coreset_settings){.size = size, .seed = seed});
        assert_at_most(coreset->quality.kl, kl);
        assert_int_equal(coreset->quality.verdict, BC_GOOD);
    }
}

/* The logistic log-likelihood of all rows less the coreset's, from the table's own values. */
static double plain_error(const fixture *f, const double *theta) {
    double beta[3], error = 0;
    bc_model_report(f->data.model, theta, beta);
    const bc_rows *rows = &f->coreset.selection.rows;
    for (size_t i = 0, k = 0; i < (size_t)f->table.rows; i++) {
        double weight = k < rows->count && rows->ids[k] == (int64_t)i ? rows->weights[k++] : 0;
        double eta = beta[0] + beta[1] * f->x[i] + beta[2] * f->z[i];
        error += (1 - weight) * (f->y[i] * eta - log(1 + exp(eta)));
    }
    return error;
}

static void a_large_table_keeps_its_likelihood_by_the_taylor_target(void **state) {
    fixture *f = with_logistic_table(state, 60000);
    const bc_coreset *coreset = build(f, (bc_coreset_settings){.size = 40});
    double errors[20], theta[3];
    for (size_t s = 0; s < 20; s++) {
        bc_laplace_draw(coreset->reference.posterior, &f->random, 1, theta);
        errors[s] = plain_error(f, theta);
    }
    assert_at_most(bc_variance(errors, 20) / 2, 1e-4);
    assert_at_most(coreset->quality.kl, 1e-4);
    assert_true(coreset->uniform_kl > 100);
    assert_int_equal(coreset->quality.check, BC_CHECK_LAPLACE);
}

static void a_stand_in_for_all_rows_gives_the_uniform_kl(void **state) {
    fixture *f = with_logistic_table(state, 210000);
    const bc_coreset *uniform =
        build(f, (bc_coreset_settings){.size = 200, .selector = bc_selector_named("uniform")});
    assert_close(uniform->uniform_kl, uniform->quality.kl, 0.2);
}

/* Few rows of a long table are read for its pool, and those that hold a direction must be too. */
static void a_long_table_keeps_a_flag_that_is_set_in_one_stretch(void **state) {
    fixture *f = with_table(state, "linear", 260000);
    for (uint64_t stretch = 0; stretch < 2; stretch++) {
        for (size_t i = 0; i < 260000; i++) {
            f->z[i] = i / BC_CHUNK_ROWS == 80 + stretch && i % 16 == 0;
            f->y[i] = f->x[i] + f->z[i] + bc_random_normal(&f->random);
        }
        const bc_coreset *coreset = build(f, (bc_coreset_settings){.size = 30});
        bc_selection_problem problem = {
            .data = &f->data, .posterior = coreset->reference.posterior, .rows_alike = true};
        bc_rows pool;
        bc_error error;
        assert_ok(bc_pool_draw(&problem, 1300, &f->arena, &pool, &error), error);
        double flagged = 0;
        for (size_t i = 0; i < pool.count; i++) {
            flagged += f->z[pool.ids[i]] * pool.weights[i];
        }
        assert_true(flagged >= 16);
        assert_at_most(coreset->quality.kl, 1e-6);
    }
}

static void a_long_table_is_read_at_new_draws_unless_the_gaussians_coincide(void **state) {
    fixture *f = with_logistic_table(state, 260000);
    const bc_coreset *coreset = build(f, (bc_coreset_settings){.size = 30});
    assert_int_equal(coreset->quality.evidence.count, 0);
    double errors[40], theta[3];
    for (size_t s = 0; s < 40; s++) {
        bc_laplace_draw(coreset->quality.posterior, &f->random, 1, theta);
        errors[s] = plain_error(f, theta);
    }
    assert_at_most(bc_variance(errors, 40) / 2, 1e-4);
    assert_int_equal(build(f, (bc_coreset_settings){.size = 4})->quality.evidence.count, 32);
}

static void a_linear_coreset_has_the_sufficient_statistics_and_no_padding(void **state) {
    fixture *f = with_table(state, "linear", 5000);
    for (size_t i = 0; i < 5000; i++) {
        f->y[i] = 3 + f->x[i] + bc_random_normal(&f->random);
    }
    const bc_selection *selection = &build(f, (bc_coreset_settings){.size = 100})->selection;
    assert_in_range(selection->rows.count, 1, 10);
    assert_int_equal(selection->stop_reason, BC_STOP_CONVERGED);
    double full = 0, own = 0;
    for (size_t i = 0; i < 5000; i++) {
        full += f->x[i] * f->y[i];
    }
    for (size_t k = 0; k < selection->rows.count; k++) {
        int64_t i = selection->rows.ids[k];
        own += selection->rows.weights[k] * f->x[i] * f->y[i];
    }
    assert_close(own, full, 1e-6);
    assert_close(bc_rows_total_weight(&selection->rows), 5000, 1e-6);
}

static void the_kl_of_a_gaussian_mean_is_its_closed_form(void **state) {
    fixture *f = with_table(state, "gaussian", 2000);
    f->spec.response = NULL;
    f->spec.columns = name_list(&f->arena, "x", NULL);
    f->spec.variance = 1;
    f->spec.standardize = false;
    const bc_coreset *coreset =
        build(f, (bc_coreset_settings){.selector = bc_selector_named("uniform"), .size = 50});
    const bc_rows *rows = &coreset->selection.rows;
    double missed = 0;
    for (size_t i = 0; i < 2000; i++) {
        missed += f->x[i];
    }
    for (size_t k = 0; k < rows->count; k++) {
        missed -= rows->weights[k] * f->x[rows->ids[k]];
    }
    /* Equal precisions p, and means that differ by missed / p. The estimate is never below it. */
    double kl = missed * missed / (2000 + 1 / 6.25) / 2;
    assert_at_most(kl * (1 - 1e-9), coreset->quality.kl);
    assert_at_most(coreset->quality.kl, 1.3 * kl);
    assert_close(coreset->uniform_kl, coreset->quality.kl, 0);
}

static void weight_three_is_three_copies(void **state) {
    fixture *f = with_logistic_table(state, 3000);
    for (size_t i = 1000; i < 3000; i++) {
        f->x[i] = f->x[i % 1000], f->z[i] = f->z[i % 1000], f->y[i] = f->y[i % 1000];
    }
    bc_coreset copies = *build(f, (bc_coreset_settings){.size = 40});
    f->table.rows = 1000;
    double *weights = table_add_column(&f->table, &f->arena, "w");
    for (size_t i = 0; i < 1000; i++) {
        weights[i] = 3;
    }
    f->spec.weights = "w";
    const bc_coreset *weighted = build(f, (bc_coreset_settings){.size = 40});
    double kl = 1;
    bc_error error;
    assert_ok(bc_laplace_kl(copies.reference.posterior, weighted->reference.posterior, &kl, &error),
              error);
    assert_at_most(kl, 1e-10);
    assert_ok(bc_laplace_kl(copies.reference.posterior, weighted->quality.posterior, &kl, &error),
              error);
    assert_at_most(kl, 1e-5);
}

static void a_uniform_sample_follows_the_weights(void **state) {
    fixture *f = with_logistic_table(state, 4000);
    double *weights = table_add_column(&f->table, &f->arena, "w"), heavy = 0;
    for (size_t i = 0; i < 4000; i++) {
        weights[i] = i % 4 == 0 ? 9 : 1;
    }
    f->spec.weights = "w";
    bc_coreset_settings settings = {.selector = bc_selector_named("uniform"), .size = 2000};
    const bc_rows *rows = &build(f, settings)->selection.rows;
    for (size_t k = 0; k < rows->count; k++) {
        heavy += rows->ids[k] % 4 == 0 ? rows->weights[k] : 0;
    }
    assert_close(bc_rows_total_weight(rows), 12000, 1e-12);
    assert_close(heavy, 9000, 0.04);
}

static void a_size_past_the_rows_gives_them_all(void **state) {
    const bc_coreset *coreset =
        build(with_logistic_table(state, 90), (bc_coreset_settings){.size = 500});
    assert_int_equal(coreset->selection.rows.count, 90);
    assert_close(bc_rows_total_weight(&coreset->selection.rows), 90, 0);
    assert_at_most(coreset->quality.kl, 1e-12);
}

static void too_few_rows_are_poor_and_no_failure(void **state) {
    fixture *f = with_table(state, "linear", 3000);
    for (size_t i = 0; i < 3000; i++) {
        f->y[i] = f->x[i] + bc_random_normal(&f->random);
    }
    for (size_t size = 1; size <= 3; size++) {
        assert_int_equal(build(f, (bc_coreset_settings){.size = size})->quality.verdict, BC_POOR);
    }
}

static void a_looser_target_takes_fewer_rows(void **state) {
    fixture *f = with_logistic_table(state, 3000);
    size_t rows = SIZE_MAX;
    for (int digits = 7; digits >= 1; digits -= 3) {
        bc_coreset_settings settings = {.size = 2000, .target_kl = pow(10, -digits)};
        const bc_coreset *coreset = build(f, settings);
        assert_at_most(coreset->quality.kl, settings.target_kl);
        assert_int_equal(coreset->selection.stop_reason, BC_STOP_TARGET_KL);
        assert_in_range(coreset->selection.rows.count, 4, rows - 1);
        rows = coreset->selection.rows.count;
    }
}

static void collinear_and_sorted_rows_are_ordinary(void **state) {
    fixture *f = with_table(state, "logistic", 10000);
    for (size_t i = 0; i < 10000; i++) {
        f->y[i] = i >= 7000;
        f->x[i] += f->y[i];
        f->z[i] = 2 * f->x[i] + 1;
    }
    assert_good(f, 50, 1e-3);
}

/* x and z are one column, so given their sum each has the prior's standard deviation over √2. */
static void collinear_terms_have_their_priors_width_or_are_unverified(void **state) {
    fixture *f = with_table(state, "linear", 20000);
    for (size_t i = 0; i < 20000; i++) {
        f->z[i] = 3 * f->x[i];
        f->y[i] = f->x[i] + 1e-3 * bc_random_normal(&f->random);
    }
    for (int power = 0; power <= 8; power++) {
        f->spec.prior_scale = pow(10, power);
        const bc_coreset *coreset =
            build(f, (bc_coreset_settings){.algorithm = BC_CORRECTED, .size = 100});
        double means[4], sds[4];
        bc_error error;
        assert_ok(
            bc_laplace_report(f->data.model, coreset->reference.posterior, means, sds, &error),
            error);
        assert_int_equal(coreset->quality.verdict, power < 2 ? BC_GOOD : BC_UNVERIFIED);
        assert_int_equal(coreset->quality.doubt, power < 2 ? BC_NO_DOUBT : BC_DOUBT_COLLINEAR);
        assert_true(power >= 2 || fabs(sds[1] * M_SQRT2 / f->spec.prior_scale - 1) < 0.01);
    }
}

static void perfect_separation_is_ordinary(void **state) {
    fixture *f = with_table(state, "logistic", 10000);
    for (size_t i = 0; i < 10000; i++) {
        f->y[i] = f->x[i] > 0;
    }
    assert_good(f, 60, 0.01);
}

static void saturated_rows_get_no_vast_weights(void **state) {
    fixture *f = with_table(state, "logistic", 10000);
    for (size_t i = 0; i < 10000; i++) {
        f->x[i] /= bc_random_normal(&f->random); /* Cauchy */
        f->y[i] = bc_random_uniform(&f->random) < bc_inv_logit(f->x[i]);
    }
    f->spec.standardize = false;
    assert_good(f, 60, 0.01);
    assert_at_most(bc_rows_total_weight(&f->coreset.selection.rows), 1e9);
}

/* Each far row is predicted with certainty at most draws, and rules out the others. */
static void outliers_that_few_draws_notice_are_kept(void **state) {
    fixture *f = with_table(state, "softmax", 40000);
    for (size_t i = 0; i < 40000; i++) {
        double chance = bc_inv_logit(f->x[i]), u = bc_random_uniform(&f->random);
        f->y[i] = u < chance ? 1 + (u < chance * bc_inv_logit(f->z[i] / 16)) : 0;
    }
    f->x[123] = 5, f->z[123] = 2000, f->y[123] = 2;
    for (uint64_t seed = 0; seed < 4; seed++) {
        const bc_coreset *coreset = build(f, (bc_coreset_settings){.size = 80, .seed = seed});
        const bc_rows *rows = &coreset->selection.rows;
        size_t k = 0;
        while (k + 1 < rows->count && rows->ids[k] < 123) {
            k++;
        }
        assert_int_equal(rows->ids[k], 123);
        assert_close(rows->weights[k], 1, 0.01);
        assert_at_most(coreset->quality.kl, 1e-4);
    }
}

/* Counts with 60 levels, of which the last has 3 rows and the one before it only zeros. */
static fixture *with_rare_levels(void **state) {
    fixture *f = with_table(state, "poisson", 20000);
    for (size_t i = 0; i < 20000; i++) {
        f->z[i] = i % 7000 == 5 ? 59 : (double)(i % 59);
        f->y[i] = f->z[i] == 58 ? 0 : (double)bc_random_below(&f->random, 4) + (f->z[i] == 59);
    }
    f->spec.predictors = f->spec.categorical = name_list(&f->arena, "z", NULL);
    return f;
}

static void rare_and_all_zero_levels_are_kept(void **state) {
    assert_good(with_rare_levels(state), 200, 0.01);
}

static void impossible_draws_are_pulled_in(void **state) {
    fixture *f = with_rare_levels(state);
    f->spec.prior_scale = 100;
    const bc_coreset *coreset = build(f, (bc_coreset_settings){.size = 200});
    assert_at_most(coreset->quality.kl, 1e-6);
    assert_int_equal(coreset->quality.verdict, BC_GOOD);
    /* Left where they were drawn, a third of them are up to 1e23 nats below the mode. */
    const bc_reference *reference = &coreset->reference;
    for (size_t s = 0; s < reference->draws.count; s++) {
        assert_at_most(reference->posterior->likelihood.value - 100, reference->draws.sums[s]);
    }
}

static void tiny_noise_is_checked_and_none_is_unverified(void **state) {
    fixture *f = with_table(state, "linear", 5000);
    for (size_t i = 0; i < 5000; i++) {
        f->y[i] = 1 + f->x[i] - f->z[i] + 1e-8 * bc_random_normal(&f->random);
    }
    assert_good(f, 50, 1e-3);
    for (size_t i = 0; i < 5000; i++) {
        f->y[i] = 1 + f->x[i] - f->z[i];
    }
    const bc_coreset *coreset = build(f, (bc_coreset_settings){.size = 50});
    assert_int_equal(coreset->quality.verdict, BC_UNVERIFIED);
    assert_int_equal(coreset->reference.doubt, BC_DOUBT_EXACT_FIT);
}

static void rare_events_are_checked_by_a_sampler(void **state) {
    fixture *f = with_table(state, "logistic", 5000);
    for (size_t j = 0; j < 8; j++) {
        double *column =
            table_add_column(&f->table, &f->arena, bc_arena_printf(&f->arena, "v%zu", j));
        for (size_t i = 0; i < 5000; i++) {
            column[i] = bc_random_normal(&f->random);
        }
    }
    f->y[10] = f->y[2000] = f->y[4000] = 1;
    const bc_coreset *coreset = build(f, (bc_coreset_settings){.size = 300});
    assert_int_equal(coreset->reference.normality, BC_NOT_GAUSSIAN);
    assert_int_equal(coreset->quality.check, BC_CHECK_NUTS);
    assert_int_equal(coreset->quality.verdict, BC_GOOD);
    assert_int_equal(build(f, (bc_coreset_settings){.size = 8})->quality.verdict, BC_POOR);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_large_table_keeps_its_likelihood_by_the_taylor_target),
        TEST(a_stand_in_for_all_rows_gives_the_uniform_kl),
        TEST(a_long_table_keeps_a_flag_that_is_set_in_one_stretch),
        TEST(a_long_table_is_read_at_new_draws_unless_the_gaussians_coincide),
        TEST(a_linear_coreset_has_the_sufficient_statistics_and_no_padding),
        TEST(the_kl_of_a_gaussian_mean_is_its_closed_form),
        TEST(weight_three_is_three_copies),
        TEST(a_uniform_sample_follows_the_weights),
        TEST(a_size_past_the_rows_gives_them_all),
        TEST(too_few_rows_are_poor_and_no_failure),
        TEST(a_looser_target_takes_fewer_rows),
        TEST(collinear_and_sorted_rows_are_ordinary),
        TEST(collinear_terms_have_their_priors_width_or_are_unverified),
        TEST(perfect_separation_is_ordinary),
        TEST(saturated_rows_get_no_vast_weights),
        TEST(outliers_that_few_draws_notice_are_kept),
        TEST(rare_and_all_zero_levels_are_kept),
        TEST(impossible_draws_are_pulled_in),
        TEST(tiny_noise_is_checked_and_none_is_unverified),
        TEST(rare_events_are_checked_by_a_sampler),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
