#include "core/infer/predict.h"
#include "tests/core/infer/known_posteriors.h"
#include "tests/support/check.h"
#include "tests/support/tables.h"

enum { MOST_WIDTH = 9 };

typedef struct {
    double (*values)[MOST_WIDTH];
    size_t width;
    bc_prediction_scores scores;
} predictions;

static void keep_row(void *context, int64_t row, const double *values) {
    predictions *kept = context;
    memcpy(kept->values[row], values, kept->width * sizeof *values);
}

/* Fits `spec` to `fitted` by NUTS, and predicts `fresh`. A row that is left out stays 0. */
static predictions predict(const bc_model_spec *spec, const bc_table *fitted, const bc_table *fresh,
                           size_t draws, bc_arena *arena) {
    bc_data data = fit_data(spec, fitted, arena);
    bc_laplace laplace = fitted_laplace(&data, arena);
    bc_sample_settings settings = default_settings(BC_METHOD_NUTS);
    settings.chains = 1;
    settings.warmup = 100;
    settings.draws = draws;
    predictions kept = {.values = bc_arena_alloc(arena, fresh->rows, sizeof *kept.values),
                        .width = bc_prediction_width(data.model, 0)};
    bc_prediction prediction = {.interval = 0.9,
                                .thetas = sampled(&data, &laplace, &settings, arena).thetas,
                                .draws = draws,
                                .take = keep_row,
                                .context = &kept};
    bc_error error;
    assert_ok(bc_model_bind(data.model, fresh, BC_BIND_PREDICT, data.runtime, arena, &data.binding,
                            &error),
              error);
    assert_ok(bc_predict(&data, &prediction, &kept.scores, &error), error);
    return kept;
}

static double poisson_draw(double mean, bc_random *random) {
    double count = 0, time = -log(bc_random_uniform(random));
    while (time < mean) {
        time -= log(bc_random_uniform(random));
        count++;
    }
    return count;
}

enum { LINEAR, POISSON, NEGATIVE_BINOMIAL, BINOMIAL, FAMILY_COUNT };
static const char *const families[] = {"linear", "poisson", "negative_binomial", "binomial"};

/* Columns y, mean, x and extra, which is the offset or the trials. */
static bc_table simulate(size_t family, int64_t rows, bc_random *random, bc_arena *arena) {
    bc_table table = {.rows = rows};
    double *y = table_add_column(&table, arena, "y"),
           *mean = table_add_column(&table, arena, "mean");
    double *x = table_add_column(&table, arena, "x");
    double *extra = table_add_column(&table, arena, "extra");
    for (int64_t i = 0; i < rows; i++) {
        x[i] = 5 + bc_random_normal(random);
        extra[i] = family == BINOMIAL ? 150 + i % 100 : bc_random_uniform(random);
        if (family == LINEAR) {
            mean[i] = 1000 + 30 * x[i] + extra[i];
            y[i] = mean[i] + 20 * bc_random_normal(random);
        } else if (family == BINOMIAL) {
            double chance = 1 / (1 + exp(2 - 0.4 * x[i]));
            mean[i] = extra[i] * chance;
            for (int trial = 0; trial < extra[i]; trial++) {
                y[i] += bc_random_uniform(random) < chance;
            }
        } else {
            mean[i] = exp(3 + 0.2 * x[i] + extra[i]);
            double frailty = family == POISSON ? 1 : bc_random_gamma(random, 4) / 4;
            y[i] = poisson_draw(mean[i] * frailty, random);
        }
    }
    return table;
}

/* Over many small fits, in which the parameters' uncertainty matters. Whole-number bounds are
 * inclusive, so they cover a little more. */
static void intervals_cover_nine_in_ten(void **state) {
    (void)state;
    enum { FITS = 150, FITTED_ROWS = 15, FRESH_ROWS = 40 };
    for (size_t family = 0; family < FAMILY_COUNT; family++) {
        double means_covered = 0, covered = 0, share = 1.0 / FITS / FRESH_ROWS;
        for (size_t fit = 0; fit < FITS; fit++) {
            BC_SCRATCH(arena);
            bc_random random = bc_random_stream(family, "coverage", fit);
            bc_table fitted = simulate(family, FITTED_ROWS, &random, &arena);
            bc_table fresh = simulate(family, FRESH_ROWS, &random, &arena);
            bc_model_spec spec = default_spec(families[family]);
            spec.response = "y";
            spec.predictors = name_list(&arena, "x", NULL);
            *(family == BINOMIAL ? &spec.trials : &spec.offset) = "extra";
            predictions found = predict(&spec, &fitted, &fresh, 200, &arena);
            for (size_t i = 0; i < FRESH_ROWS; i++) {
                const double *row = found.values[i];
                double y = fresh.columns[0].values[i], mean = fresh.columns[1].values[i];
                means_covered += share * (row[1] <= mean && mean <= row[2]);
                covered += share * (row[3] <= y && y <= row[4]);
            }
        }
        assert_close(means_covered, 0.9, 0.05);
        assert_close(covered, family == LINEAR ? 0.9 : 0.91, 0.02);
    }
}

/* With many rows the posterior is a point, and the predictive density is the true one. */
static void scores_are_in_the_units_of_the_data(void **state) {
    (void)state;
    BC_SCRATCH(arena);
    bc_random random = bc_random_stream(0, "units", 0);
    bc_table fitted = simulate(LINEAR, 3000, &random, &arena);
    bc_table fresh = simulate(LINEAR, 3000, &random, &arena);
    double entropy = 0.5 * log(2 * M_PI * M_E * 20 * 20);
    bc_model_spec spec = default_spec("linear");
    spec.formula = "y ~ x + offset(extra)";
    bc_prediction_scores scores = predict(&spec, &fitted, &fresh, 100, &arena).scores;
    assert_close(sqrt(scores.squared_error), 20, 0.03);
    assert_close(scores.log_loss, entropy, 0.01);

    spec = default_spec("gaussian");
    spec.columns = name_list(&arena, "y", NULL);
    scores = predict(&spec, &fitted, &fresh, 100, &arena).scores;
    assert_close(scores.log_loss, entropy + log(hypot(20, 30) / 20), 0.01);
}

/* Gamma(3, 5) gives 0 visits a chance of (5/6)³, and Beta(2, 6) gives `sick` one of 1/4. */
static void the_density_averages_over_the_posterior(void **state) {
    (void)state;
    BC_SCRATCH(arena);
    bc_data data = skewed_posterior(&arena);
    const bc_table *table = bc_binding_table(data.binding);
    predictions found = predict(data.model->spec, table, table, 4000, &arena);
    assert_close(found.values[2][0], log(pow(5.0 / 6, 3) / 4), 0.02);
}

static void missing_values_cost_only_their_own_rows(void **state) {
    (void)state;
    BC_SCRATCH(arena);
    bc_table fitted = {.rows = 6}, fresh = {.rows = 4};
    table_add_numbers(&fitted, &arena, "x", (double[]){-3, -2, -1, 1, 2, 3});
    table_add_text(&fitted, &arena, "y", (const char *[]){"no", "no", "no", "yes", "yes", "yes"});
    table_add_text(&fresh, &arena, "y", (const char *[]){"no", "no", NULL, "yes"});
    table_add_numbers(&fresh, &arena, "x", (double[]){2, NAN, 2, 2});
    bc_model_spec spec = default_spec("logistic");
    spec.response = "y";
    predictions found = predict(&spec, &fitted, &fresh, 100, &arena);
    assert_int_equal(found.scores.predicted, 3);
    assert_int_equal(found.scores.scored, 2);
    const double *row = found.values[2];
    assert_true(row[0] == 1 && row[2] > 0.7);
    assert_close(found.values[0][2], row[2], 1e-12);
    assert_close(found.scores.accuracy, 0.5, 0);
    assert_close(found.scores.log_loss, -(log(row[1]) + log(row[2])) / 2, 1e-10);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(intervals_cover_nine_in_ten),
        cmocka_unit_test(scores_are_in_the_units_of_the_data),
        cmocka_unit_test(the_density_averages_over_the_posterior),
        cmocka_unit_test(missing_values_cost_only_their_own_rows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
