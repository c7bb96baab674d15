#include "core/infer/rwmh.h"
#include "core/infer/start.h"
#include "tests/core/infer/known_posteriors.h"
#include "tests/support/check.h"
#include "tests/support/tables.h"

static void chains_recover_a_skewed_posterior(void **state) {
    (void)state;
    BC_SCRATCH(arena);
    bc_data data = skewed_posterior(&arena);
    bc_laplace laplace = fitted_laplace(&data, &arena);
    for (bc_method method = BC_METHOD_NUTS; method <= BC_METHOD_RWMH; method++) {
        bc_sample_settings settings = default_settings(method);
        settings.draws = method == BC_METHOD_NUTS ? 10000 : 50000;
        bc_chains draws = sampled(&data, &laplace, &settings, &arena);
        assert_skewed_moments(data.model, draws.thetas, 4 * settings.draws, 0.02);
    }
}

/* Laplace draws put the mean of `rate` 0.3 sd too high. */
static void short_walks_recover_it_from_a_table(void **state) {
    (void)state;
    enum { COUNT = 8000 };
    BC_SCRATCH(arena);
    bc_data data = skewed_posterior(&arena);
    bc_laplace laplace = fitted_laplace(&data, &arena);
    double *thetas = bc_arena_alloc(&arena, COUNT, 2 * sizeof(double));
    bc_error error;
    assert_ok(bc_rwmh_draw(&data, &laplace, 0, COUNT, thetas, &error), error);
    assert_skewed_moments(data.model, thetas, COUNT, 0.04);
}

/* One row, so that the posterior is the prior: any density of `a` and `b`. */
static bc_data density_of(const char *log_density, bc_arena *arena) {
    static const bc_custom_parameter parameters[] = {{"a", -INFINITY, INFINITY, NAN},
                                                     {"b", -INFINITY, INFINITY, NAN}};
    bc_table *table = BC_NEW(arena, bc_table, 1);
    table->rows = 1;
    table_add_numbers(table, arena, "one", (double[]){1});
    bc_model_spec spec = default_spec("custom");
    spec.parameters = parameters;
    spec.parameter_count = 2;
    spec.log_likelihood = "0 * one * a * b";
    spec.log_prior = log_density;
    return fit_data(&spec, table, arena);
}

static const char ridge[] = "normal_lpdf(a, 1, 10) + normal_lpdf(b, a, 0.1)";

static void assert_ridge_moments(const bc_chains *draws, double tolerance) {
    size_t count = draws->chains * draws->length;
    double along = 0, across = 0, mean = 0;
    for (const double *theta = draws->thetas; theta < draws->thetas + 2 * count; theta += 2) {
        mean += (theta[0] - 1) / 10 / count;
        along += pow((theta[0] - 1) / 10, 2) / count;
        across += pow((theta[1] - theta[0]) / 0.1, 2) / count;
    }
    assert_close(mean, 0, tolerance);
    assert_close(sqrt(along), 1, tolerance);
    assert_close(sqrt(across), 1, tolerance);
}

static bc_draw_stats mean_stats(const bc_chains *draws) {
    size_t count = draws->chains * draws->length;
    bc_draw_stats mean = {0};
    for (size_t s = 0; s < count; s++) {
        mean.acceptance += draws->stats[s].acceptance / count;
        mean.leapfrogs += draws->stats[s].leapfrogs / count;
        mean.divergent += draws->stats[s].divergent / count;
    }
    return mean;
}

static void every_method_recovers_a_correlated_gaussian(void **state) {
    (void)state;
    BC_SCRATCH(arena);
    bc_data data = density_of(ridge, &arena);
    bc_laplace laplace = fitted_laplace(&data, &arena);
    /* NUTS follows a Gaussian's flow exactly, so even its longest step is accepted. */
    const double acceptances[] = {1, bc_rwmh_acceptance(2), 1};
    for (bc_method method = BC_METHOD_NUTS; method <= BC_METHOD_LAPLACE; method++) {
        bc_sample_settings settings = default_settings(method);
        settings.draws = method == BC_METHOD_RWMH ? 20000 : 5000;
        bc_chains draws = sampled(&data, &laplace, &settings, &arena);
        assert_ridge_moments(&draws, 0.03);
        assert_close(mean_stats(&draws).acceptance, acceptances[method], 0.05);
    }
}

/* The step that is kept is an average of log steps, so it is accepted a little more than they are.
 */
static void the_step_is_tuned_to_the_target_acceptance(void **state) {
    (void)state;
    BC_SCRATCH(arena);
    bc_data data = density_of("normal_lpdf(b, 0, 1) - pow(a, 2) / 2 - pow(a, 4)", &arena);
    bc_laplace laplace = fitted_laplace(&data, &arena);
    bc_sample_settings settings = default_settings(BC_METHOD_NUTS);
    bc_chains draws = sampled(&data, &laplace, &settings, &arena);
    assert_close(mean_stats(&draws).acceptance, settings.target_accept + 0.05, 0.05);
}

/* Under the unit metric the ridge is 200 times longer than wide, and a draw takes over 50 steps. */
static void warm_up_repairs_a_wrong_metric(void **state) {
    (void)state;
    BC_SCRATCH(arena);
    bc_data data = density_of(ridge, &arena);
    bc_laplace laplace = fitted_laplace(&data, &arena);
    laplace.factor.values = (double[]){1, 0, 0, 1};
    bc_sample_settings settings = default_settings(BC_METHOD_NUTS);
    bc_chains draws = sampled(&data, &laplace, &settings, &arena);
    assert_at_most(mean_stats(&draws).leapfrogs, 5);
    assert_ridge_moments(&draws, 0.06);

    settings.method = BC_METHOD_RWMH;
    settings.warmup = settings.draws = 10000;
    draws = sampled(&data, &laplace, &settings, &arena);
    assert_ridge_moments(&draws, 0.06);
}

static void a_funnel_diverges_and_is_no_gaussian(void **state) {
    (void)state;
    const char *const densities[] = {ridge, "normal_lpdf(a, 0, 3) + normal_lpdf(b, 0, exp(a))"};
    for (size_t funnel = 0; funnel < 2; funnel++) {
        BC_SCRATCH(arena);
        bc_data data = density_of(densities[funnel], &arena);
        bc_laplace laplace = fitted_laplace(&data, &arena);
        bc_sample_settings settings = default_settings(BC_METHOD_NUTS);
        bc_chains draws = sampled(&data, &laplace, &settings, &arena);
        assert_int_equal(mean_stats(&draws).divergent > 0, funnel);

        settings.method = BC_METHOD_LAPLACE;
        draws = sampled(&data, &laplace, &settings, &arena);
        double misfit = 0;
        bc_error error;
        assert_ok(bc_laplace_misfit(&data, &draws, 64, &misfit, &error), error);
        assert_true(funnel ? misfit > 3 : misfit < 1e-6);
    }
}

static void no_chain_starts_where_the_posterior_is_impossible(void **state) {
    (void)state;
    enum { COUNT = 200 };
    BC_SCRATCH(arena);
    bc_data data = density_of("normal_lpdf(a, -9, 100) - exp(a) + log(1 - b * b)", &arena);
    bc_laplace laplace = fitted_laplace(&data, &arena);
    double thetas[2 * COUNT], claimed[COUNT], actual[COUNT];
    bc_error error;
    assert_ok(bc_chain_starts(&data, &laplace, 0, COUNT, thetas, claimed, &error), error);
    assert_ok(bc_log_posteriors(&data, thetas, COUNT, actual, &error), error);
    for (size_t s = 0; s < COUNT; s++) {
        assert_close(claimed[s], actual[s], 1e-12);
        assert_at_most(laplace.log_posterior - actual[s], 25);
    }
}

/* Talts and others (2018): with θ from the prior and y from θ, the rank of θ among posterior draws
 * is uniform. Few rows and a wide prior make many of these posteriors far from Gaussian. */
static void nuts_passes_simulation_based_calibration(void **state) {
    (void)state;
    enum { RUNS = 600, ROWS = 12, BINS = 10, THIN = 10 };
    double counts[3][BINS] = {{0}};
    for (size_t run = 0; run < RUNS; run++) {
        BC_SCRATCH(arena);
        bc_random random = bc_random_stream(0, "calibration", run);
        double truth[] = {10 * bc_random_normal(&random), 2.5 * bc_random_normal(&random),
                          2.5 * bc_random_normal(&random)};
        bc_table table = {.rows = ROWS};
        double *u = table_add_column(&table, &arena, "u"),
               *v = table_add_column(&table, &arena, "v");
        double *y = table_add_column(&table, &arena, "y"),
               *n = table_add_column(&table, &arena, "n");
        for (size_t i = 0; i < ROWS; i++) {
            u[i] = 3 * bc_random_normal(&random);
            v[i] = u[i] + bc_random_normal(&random);
            double odds = exp(truth[0] + truth[1] * u[i] + truth[2] * v[i]);
            y[i] = bc_random_uniform(&random) < odds / (1 + odds);
            n[i] = 1;
        }
        bc_model_spec spec = default_spec("binomial");
        spec.response = "y";
        spec.trials = "n";
        spec.standardize = false;
        bc_data data = fit_data(&spec, &table, &arena);
        bc_laplace laplace = fitted_laplace(&data, &arena);
        bc_sample_settings settings = default_settings(BC_METHOD_NUTS);
        settings.seed = run;
        settings.chains = 1;
        settings.warmup = 200;
        settings.draws = (size_t)(BINS - 1) * THIN;
        bc_chains draws = sampled(&data, &laplace, &settings, &arena);
        for (size_t j = 0; j < 3; j++) {
            size_t rank = 0;
            for (size_t s = 0; s < draws.length; s += THIN) {
                rank += draws.thetas[3 * s + j] < truth[j];
            }
            counts[j][rank]++;
        }
    }
    for (size_t j = 0; j < 3; j++) {
        double chi_square = 0, expected = (double)RUNS / BINS;
        for (size_t k = 0; k < BINS; k++) {
            chi_square += pow(counts[j][k] - expected, 2) / expected;
        }
        assert_at_most(chi_square, 21.67); /* the 99th percentile, on 9 degrees of freedom */
    }
}

static void run_backwards(bc_executor *self, size_t count, void (*work)(void *, size_t),
                          void *context) {
    (void)self;
    while (count-- > 0) {
        work(context, count);
    }
}

static void the_order_of_chains_changes_nothing(void **state) {
    (void)state;
    BC_SCRATCH(arena);
    bc_data data = skewed_posterior(&arena);
    bc_laplace laplace = fitted_laplace(&data, &arena);
    bc_sample_settings settings = default_settings(BC_METHOD_NUTS);
    bc_chains forwards = sampled(&data, &laplace, &settings, &arena);
    data.runtime = &(bc_runtime){.executor = &(bc_executor){run_backwards, .threads = 3}};
    bc_chains backwards = sampled(&data, &laplace, &settings, &arena);
    assert_memory_equal(forwards.thetas, backwards.thetas, sizeof(double) * 4000 * 2);
    assert_true(forwards.thetas[0] != forwards.thetas[2000]);
}

typedef struct {
    bc_monitor monitor;
    double fraction;
} impatient_monitor;

static bool has_patience(bc_monitor *self) {
    return ((impatient_monitor *)self)->fraction < 0.1;
}

static void watch(bc_monitor *self, const char *stage, double fraction) {
    (void)stage;
    ((impatient_monitor *)self)->fraction = fraction;
}

static void a_running_chain_stops_when_cancelled(void **state) {
    (void)state;
    BC_SCRATCH(arena);
    bc_data table = skewed_posterior(&arena);
    bc_laplace laplace = fitted_laplace(&table, &arena);
    bc_rows rows = all_rows(&table, &arena);
    for (bc_method method = BC_METHOD_NUTS; method <= BC_METHOD_RWMH; method++) {
        impatient_monitor watcher = {{has_patience, watch}, 0};
        bc_data data = {table.model, &(bc_runtime){.monitor = &watcher.monitor}, .rows = &rows};
        bc_sample_settings settings = default_settings(method);
        settings.chains = 1;
        settings.warmup = 200000;
        bc_chains draws;
        bc_error error;
        assert_refused(bc_sample(&data, &laplace, &settings, 0, 1, &arena, &draws, &error),
                       BC_ERR_CANCELLED, error, "cancelled");
        assert_at_most(watcher.fraction, 0.2);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(chains_recover_a_skewed_posterior),
        cmocka_unit_test(short_walks_recover_it_from_a_table),
        cmocka_unit_test(every_method_recovers_a_correlated_gaussian),
        cmocka_unit_test(the_step_is_tuned_to_the_target_acceptance),
        cmocka_unit_test(warm_up_repairs_a_wrong_metric),
        cmocka_unit_test(a_funnel_diverges_and_is_no_gaussian),
        cmocka_unit_test(no_chain_starts_where_the_posterior_is_impossible),
        cmocka_unit_test(nuts_passes_simulation_based_calibration),
        cmocka_unit_test(the_order_of_chains_changes_nothing),
        cmocka_unit_test(a_running_chain_stops_when_cancelled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
