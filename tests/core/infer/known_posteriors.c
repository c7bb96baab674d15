#include "tests/core/infer/known_posteriors.h"

#include "tests/support/check.h"
#include "tests/support/tables.h"

bc_data skewed_posterior(bc_arena *arena) {
    static const bc_custom_parameter parameters[] = {{"rate", 0, INFINITY, NAN},
                                                     {"chance", 0, 1, NAN}};
    bc_table *table = BC_NEW(arena, bc_table, 1);
    table->rows = 4;
    table_add_numbers(table, arena, "visits", (double[]){0, 1, 0, 0});
    table_add_numbers(table, arena, "sick", (double[]){0, 0, 1, 0});
    bc_model_spec spec = default_spec("custom");
    spec.parameters = parameters;
    spec.parameter_count = BC_COUNT(parameters);
    spec.log_likelihood = "poisson_lpmf(visits, rate) + bernoulli_lpmf(sick, chance)";
    spec.log_prior = "gamma_lpdf(rate, 2, 1) + beta_lpdf(chance, 1, 3)";
    return fit_data(&spec, table, arena);
}

void assert_skewed_moments(const bc_model *model, const double *thetas, size_t count,
                           double tolerance) {
    const double means[] = {3.0 / 5, 2.0 / 8}, sds[] = {sqrt(3) / 5, sqrt(2.0 * 6 / 9) / 8};
    for (size_t j = 0; j < 2; j++) {
        double mean = 0, square = 0;
        for (size_t s = 0; s < count; s++) {
            double reported[2];
            bc_model_report(model, thetas + 2 * s, reported);
            double z = (reported[j] - means[j]) / sds[j];
            mean += z / count;
            square += z * z / count;
        }
        assert_close(mean, 0, tolerance);
        assert_close(sqrt(square), 1, tolerance);
    }
}

bc_sample_settings default_settings(bc_method method) {
    return (bc_sample_settings){.method = method,
                                .chains = 4,
                                .warmup = 1000,
                                .draws = 1000,
                                .target_accept = 0.8,
                                .max_depth = 10};
}

bc_laplace fitted_laplace(const bc_data *data, bc_arena *arena) {
    bc_laplace laplace;
    bc_error error;
    assert_ok(bc_laplace_fit(data, NULL, 0, arena, &laplace, &error), error);
    return laplace;
}

bc_chains sampled(const bc_data *data, const bc_laplace *laplace,
                  const bc_sample_settings *settings, bc_arena *arena) {
    bc_rows rows = all_rows(data, arena);
    bc_data loaded = bc_data_of_rows(data, &rows);
    bc_chains draws;
    bc_error error;
    assert_ok(bc_sample(&loaded, laplace, settings, 0, 1, arena, &draws, &error), error);
    return draws;
}
