/* What a fit finds, and what must not change it. */
#include "core/cluster/ascent.h"
#include "core/cluster/sweep.h"
#include "tests/core/cluster/blobs.h"
#include "tests/support/check.h"
#include "tests/support/tables.h"

static row_labels fit_and_label(const bc_table *table, const bc_dpmm_settings *settings,
                                bc_dpmm *fit, bc_arena *arena) {
    bc_data data = blob_data(table, arena);
    *fit = fit_mixture(&data, settings, arena);
    assert_true(isfinite(last_elbo(fit)));
    return label_all(&data, &fit->mixture, arena);
}

/* The widths cover both ways of measuring distances, and the last table has a warm-up. */
static void defaults_find_the_clusters(void **state) {
    (void)state;
    const blob_plan plans[] = {{1000, 2, 1, 0, 1}, {900, 1, 3, 6, 2},  {1500, 5, 6, 4, 3},
                               {45, 2, 3, 12, 4},  {600, 30, 3, 2, 5}, {21000, 2, 4, 6, 6}};
    for (size_t p = 0; p < BC_COUNT(plans); p++) {
        BC_SCRATCH(arena);
        bc_table table = blob_table(plans[p], &arena);
        bc_dpmm_settings settings = bc_dpmm_defaults();
        bc_dpmm fit;
        row_labels labels = fit_and_label(&table, &settings, &fit, &arena);
        assert_true(fit.converged);
        assert_int_equal(labels.listing.count, plans[p].clusters);
        assert_at_most(0.99, purity(&labels, plans[p]));
    }
}

/* Centres two standard deviations apart, where plain steps crawl. */
static void leaps_beat_twice_as_many_plain_steps(void **state) {
    (void)state;
    BC_SCRATCH(arena);
    bc_table table = blob_table((blob_plan){3000, 1, 3, 2, 15}, &arena);
    bc_data data = blob_data(&table, &arena);
    bc_dpmm_settings settings = bc_dpmm_defaults();
    settings.moves = false;
    settings.truncation = 3;
    settings.max_iterations = 1;
    bc_mixture plain = fit_mixture(&data, &settings, &arena).mixture;
    bc_mixture leaping = fit_mixture(&data, &settings, &arena).mixture;
    bc_ascent ascent;
    bc_error error;
    assert_ok(bc_ascent_new(&leaping, &arena, &ascent, &error), error);
    for (int step = 0; step < 15; step++) {
        double before = step > 0 ? leaping.elbo : -INFINITY;
        assert_ok(bc_ascent_step(&ascent, &data, &leaping, &error), error);
        assert_at_most(before, leaping.elbo + 1e-7);
    }
    for (int step = 0; step < 30; step++) {
        assert_ok(bc_full_step(&data, &plain, &error), error);
    }
    assert_at_most(plain.elbo, leaping.elbo);
}

static void a_coreset_starts_a_fit_that_ends_on_all_rows(void **state) {
    (void)state;
    BC_SCRATCH(arena);
    blob_plan plan = {6000, 2, 4, 6, 7};
    bc_table table = blob_table(plan, &arena);
    for (int moves = 0; moves < 2; moves++) {
        bc_dpmm_settings settings = bc_dpmm_defaults();
        settings.moves = moves;
        settings.truncation = moves ? 50 : 4;
        bc_dpmm whole, started;
        fit_and_label(&table, &settings, &whole, &arena);
        settings.coreset_size = 300;
        row_labels labels = fit_and_label(&table, &settings, &started, &arena);
        assert_in_range(started.coreset_rows, 240, 360);
        assert_int_equal(labels.listing.count, plan.clusters);
        assert_close(last_elbo(&started), last_elbo(&whole), 1e-3);
    }
}

/* Were two noisy epochs compared, this would stop the first time that the ELBO fell. */
static void batch_noise_does_not_stop_plain_svi(void **state) {
    (void)state;
    BC_SCRATCH(arena);
    bc_table table = blob_table((blob_plan){200, 2, 2, 8, 8}, &arena);
    bc_dpmm_settings settings = bc_dpmm_defaults();
    settings.moves = false;
    settings.truncation = 2;
    settings.batch_size = 5;
    settings.kappa = 0.51;
    settings.max_iterations = 20;
    bc_dpmm fit;
    fit_and_label(&table, &settings, &fit, &arena);
    size_t falls = 0;
    for (size_t t = 1; t < fit.trace_count; t++) {
        falls += fit.trace[t].value < fit.trace[t - 1].value;
    }
    assert_true(falls > 0 && !fit.converged);
    assert_int_equal(fit.trace[fit.trace_count - 1].step, 20 * 40);
}

/* With one cluster, a step's target is its batch scaled to all rows, however it is drawn. */
static void a_batch_in_pieces_is_one_step(void **state) {
    (void)state;
    BC_SCRATCH(arena);
    bc_table table = blob_table((blob_plan){50000, 1, 1, 0, 14}, &arena);
    bc_data data = blob_data(&table, &arena);
    bc_dpmm_settings settings = bc_dpmm_defaults();
    settings.moves = false;
    settings.variance = (double[]){1};
    settings.truncation = settings.max_iterations = 1;
    settings.batch_size = 45000;
    bc_dpmm fit = fit_mixture(&data, &settings, &arena);
    assert_int_equal(fit.trace[0].step, 2);
    assert_close(fit.mixture.moments[0], 50000, 1e-12);
    assert_close(fit.mixture.moments[2], 50000, 0.03);
}

static void weight_three_equals_three_copies(void **state) {
    (void)state;
    BC_SCRATCH(arena);
    enum { ROWS = 150 };
    bc_table weighted = blob_table((blob_plan){ROWS, 2, 3, 4, 9}, &arena);
    bc_table copied = blob_table((blob_plan){2 * (size_t)ROWS, 2, 1, 0, 0}, &arena);
    double *weights = table_add_column(&weighted, &arena, "w");
    for (size_t i = 0, at = 0; i < ROWS; i++) {
        weights[i] = i % 2 ? 3 : 1;
        for (size_t end = at + (size_t)weights[i]; at < end; at++) {
            blob_column(&copied, 0)[at] = blob_column(&weighted, 0)[i];
            blob_column(&copied, 1)[at] = blob_column(&weighted, 1)[i];
        }
    }
    for (int run = 0; run < 6; run++) {
        bc_dpmm_settings settings = settings_with(run / 2);
        settings.moves = run % 2;
        settings.truncation = 10;
        settings.variance = settings.moves ? NULL : (double[]){1, 1};
        bc_dpmm a, b;
        fit_and_label(&weighted, &settings, &a, &arena);
        fit_and_label(&copied, &settings, &b, &arena);
        assert_int_equal(a.mixture.count, b.mixture.count);
        assert_close(last_elbo(&a), last_elbo(&b), 1e-10);
        size_t numbers = a.mixture.count * bc_record_size(a.mixture.prior.shape);
        for (size_t i = 0; i < numbers; i++) {
            assert_close(a.mixture.moments[i], b.mixture.moments[i], 1e-7);
        }
    }
}

static void units_change_nothing(void **state) {
    (void)state;
    BC_SCRATCH(arena);
    blob_plan plan = {500, 3, 4, 3, 10};
    const double scales[] = {1e-9, 2.54, 1e12}, shifts[] = {0, 1e5, -3e12};
    bc_table table = blob_table(plan, &arena), other = blob_table(plan, &arena);
    double jacobian = 0;
    for (size_t j = 0; j < plan.columns; j++) {
        jacobian += log(scales[j]);
        for (size_t i = 0; i < plan.rows; i++) {
            blob_column(&other, j)[i] = shifts[j] + scales[j] * blob_column(&table, j)[i];
        }
    }
    for (int run = 0; run < 6; run++) {
        bc_dpmm_settings settings = settings_with(run / 2);
        settings.moves = run % 2;
        settings.truncation = 12;
        settings.batch_size = 200;
        settings.max_iterations = settings.moves ? 500 : 10;
        bc_dpmm a, b;
        row_labels first = fit_and_label(&table, &settings, &a, &arena);
        row_labels second = fit_and_label(&other, &settings, &b, &arena);
        assert_close(last_elbo(&b) + plan.rows * jacobian, last_elbo(&a), 1e-7);
        for (size_t i = 0; i < plan.rows; i++) {
            assert_int_equal(second.clusters[i], first.clusters[i]);
            assert_close(second.log_densities[i] + jacobian, first.log_densities[i], 1e-5);
        }
    }
}

/* With x = tan(u), a grid over u covers the heavy tails too. */
static void the_predictive_density_adds_up_to_one(void **state) {
    (void)state;
    BC_SCRATCH(arena);
    const size_t side = 200;
    bc_table table = blob_table((blob_plan){24, 2, 2, 5, 11}, &arena);
    bc_table grid = blob_table((blob_plan){side * side, 2, 1, 0, 0}, &arena);
    for (size_t i = 0; i < side * side; i++) {
        size_t steps[] = {i % side, i / side};
        for (size_t j = 0; j < 2; j++) {
            blob_column(&grid, j)[i] = 5 * tan(M_PI * ((steps[j] + 0.5) / side - 0.5));
        }
    }
    bc_data data = blob_data(&table, &arena), points = blob_data(&grid, &arena);
    EACH_COVARIANCE(covariance) {
        bc_dpmm_settings settings = settings_with(covariance);
        bc_dpmm fit = fit_mixture(&data, &settings, &arena);
        row_labels labels = label_all(&points, &fit.mixture, &arena);
        double total = 0;
        for (size_t i = 0; i < side * side; i++) {
            double x = blob_column(&grid, 0)[i], y = blob_column(&grid, 1)[i];
            total += exp(labels.log_densities[i]) * (5 + x * x / 5) * (5 + y * y / 5);
        }
        assert_close(total * pow(M_PI / side, 2), 1, 1e-4);
    }
}

static void repeated_points_are_a_cluster_each(void **state) {
    (void)state;
    BC_SCRATCH(arena);
    blob_plan plan = {300, 2, 3, 7, 12};
    bc_table table = blob_table(plan, &arena);
    for (size_t i = plan.clusters; i < plan.rows; i++) {
        blob_column(&table, 0)[i] = blob_column(&table, 0)[i % plan.clusters];
        blob_column(&table, 1)[i] = blob_column(&table, 1)[i % plan.clusters];
    }
    for (int run = 0; run < 6; run++) {
        bc_dpmm_settings settings = settings_with(run / 2);
        settings.moves = run % 2;
        bc_dpmm fit;
        assert_int_equal(fit_and_label(&table, &settings, &fit, &arena).listing.count, 3);
    }
}

static void far_outliers_leave_the_clusters_alone(void **state) {
    (void)state;
    const double distances[] = {1e3, 1e9, 1e30, 1e90};
    for (size_t run = 0; run < 3 * BC_COUNT(distances); run++) {
        BC_SCRATCH(arena);
        blob_plan plan = {300, 2, 3, 12, 13};
        bc_table table = blob_table(plan, &arena);
        double far = distances[run / 3];
        blob_column(&table, 0)[10] = far;
        blob_column(&table, 0)[20] = blob_column(&table, 1)[20] = -far;
        bc_dpmm_settings settings = settings_with(run % 3);
        settings.variance = run % 3 == BC_COVARIANCE_FIXED ? (double[]){2, 2} : NULL;
        bc_dpmm fit;
        row_labels labels = fit_and_label(&table, &settings, &fit, &arena);
        assert_at_most(3, labels.listing.count);
        for (size_t c = 0; c < 3; c++) {
            assert_in_range(labels.listing.rows[c], 95, 100);
        }
    }
}

/* Exact, and rounded to a few decimals. */
static void a_total_of_other_columns_hides_no_cluster(void **state) {
    (void)state;
    BC_SCRATCH(arena);
    blob_plan plan = {4000, 2, 4, 3, 16};
    bc_table table = blob_table(plan, &arena);
    double *total = table_add_column(&table, &arena, "total");
    for (int rounded = 0; rounded < 2; rounded++) {
        for (size_t i = 0; i < plan.rows; i++) {
            total[i] = blob_column(&table, 0)[i] + blob_column(&table, 1)[i];
            total[i] = rounded ? round(1000 * total[i]) / 1000 : total[i];
        }
        bc_dpmm_settings settings = bc_dpmm_defaults();
        bc_dpmm fit;
        assert_int_equal(fit_and_label(&table, &settings, &fit, &arena).listing.count, 4);
        assert_true(fit.mixture.prior.resolution[0] == 0 && fit.mixture.prior.resolution[1] == 0);
    }
}

/* Fewer rows than the batch, the truncation or the columns; and a column that copies another. */
static void small_and_singular_tables_have_finite_answers(void **state) {
    (void)state;
    const blob_plan plans[] = {
        {2, 1, 1, 0, 1}, {3, 2, 1, 0, 2}, {7, 3, 1, 0, 3}, {2, 9, 1, 0, 4}, {12, 40, 2, 10, 5}};
    for (size_t run = 0; run < 6 * BC_COUNT(plans); run++) {
        BC_SCRATCH(arena);
        blob_plan plan = plans[run / 6];
        bc_table table = blob_table(plan, &arena);
        table_add_numbers(&table, &arena, "copy", blob_column(&table, 0));
        bc_dpmm_settings settings = settings_with(run % 3);
        settings.moves = run % 2;
        bc_dpmm fit;
        row_labels labels = fit_and_label(&table, &settings, &fit, &arena);
        assert_true(plan.clusters == 1 || labels.clusters[0] != labels.clusters[1]);
        if (settings.moves && plan.clusters > 1) {
            assert_int_equal(labels.listing.count, plan.clusters);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(defaults_find_the_clusters),
        cmocka_unit_test(leaps_beat_twice_as_many_plain_steps),
        cmocka_unit_test(a_coreset_starts_a_fit_that_ends_on_all_rows),
        cmocka_unit_test(batch_noise_does_not_stop_plain_svi),
        cmocka_unit_test(a_batch_in_pieces_is_one_step),
        cmocka_unit_test(weight_three_equals_three_copies),
        cmocka_unit_test(units_change_nothing),
        cmocka_unit_test(the_predictive_density_adds_up_to_one),
        cmocka_unit_test(repeated_points_are_a_cluster_each),
        cmocka_unit_test(far_outliers_leave_the_clusters_alone),
        cmocka_unit_test(a_total_of_other_columns_hides_no_cluster),
        cmocka_unit_test(small_and_singular_tables_have_finite_answers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
