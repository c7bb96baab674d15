/* Means, simulated responses and names, in the data's units. */
#include "tests/core/model/families/examples.h"
#include "tests/support/check.h"

enum { SIMULATIONS = 100, MOST_CLASSES = 4 };

static bool is_family(const example *self, const char *name) {
    return strcmp(self->kind->family, name) == 0;
}

typedef struct {
    double mean, variance;
} moments;

static moments moments_of(const example *self, const double *reported, size_t row) {
    double eta = example_predictor(self, reported, row) + self->offset[row], odds = exp(eta);
    double dispersion = reported[self->model->dimension - 1];
    if (is_family(self, "linear")) {
        return (moments){eta, dispersion * dispersion};
    }
    if (is_family(self, "binomial")) {
        double mean = self->trials[row] * odds / (1 + odds);
        return (moments){mean, mean / (1 + odds)};
    }
    return (moments){odds, odds + (is_family(self, "poisson") ? 0 : odds * odds / dispersion)};
}

static void check_numbers(example *self) {
    const bc_model *model = self->model;
    const bc_family *family = model->family;
    if (!family->simulate) {
        return;
    }
    double reported[EXAMPLE_MOST_VALUES], means[EXAMPLE_ROWS];
    bc_model_report(model, self->thetas, reported);
    family->predict_mean(model, &self->rows, self->thetas, means, self->work);
    bc_random random = bc_random_stream(1, "simulate", 0);
    double pearson = 0, count = 0, sum = 0, squares = 0, fourths = 0;
    for (size_t i = 0; i < EXAMPLE_ROWS; i++) {
        moments own = moments_of(self, reported, i);
        assert_close(means[i], own.mean, 1e-12);
        if (own.variance == 0) {
            continue;
        }
        pearson += self->rows.weights[i] * pow(self->y[i] - own.mean, 2) / own.variance;
        for (int draw = 0; draw < SIMULATIONS; draw++) {
            double y = family->simulate(model, &self->rows, i, self->thetas, means[i], &random);
            double z = (y - own.mean) / sqrt(own.variance);
            count++, sum += z, squares += z * z, fourths += pow(z, 4);
        }
    }
    /* Within four standard errors. */
    assert_at_most(fabs(sum), 4 * sqrt(count));
    assert_at_most(fabs(squares - count), 4 * sqrt(fourths - count));
    if (family->pearson) {
        assert_close(family->pearson(model, &self->rows, self->thetas, self->work), pearson, 1e-11);
    }
}

static void numeric_responses_have_the_stated_mean_and_variance(void **state) {
    (void)state;
    for_each_of(basic_kinds, check_numbers);
}

static void check_classes(example *self) {
    const bc_model *model = self->model;
    if (model->classes.count == 0) {
        return;
    }
    double reported[EXAMPLE_MOST_VALUES], chances[MOST_CLASSES * EXAMPLE_ROWS];
    bc_model_report(model, self->thetas, reported);
    for (size_t i = 0; i < EXAMPLE_ROWS; i++) {
        bc_rows_column(&self->rows, model->response_at)[i] = NAN;
    }
    model->family->predict_mean(model, &self->rows, self->thetas, chances, self->work);
    for (size_t i = 0; i < EXAMPLE_ROWS; i++) {
        double total = 0;
        for (size_t k = 0; k < model->classes.count; k++) {
            total += chances[k * EXAMPLE_ROWS + i];
        }
        assert_close(total, 1, 1e-14);
        assert_close(log(chances[(size_t)self->y[i] * EXAMPLE_ROWS + i]),
                     self->kind->log_density(self, reported, i), 1e-12);
    }
}

static void classes_have_their_likelihoods_as_chances(void **state) {
    (void)state;
    for_each_example(check_classes);
}

static void check_missing(example *self) {
    const bc_model *model = self->model;
    if (model->response_at < 0) {
        return;
    }
    double before[EXAMPLE_ROWS], after[EXAMPLE_ROWS];
    model->family->log_likelihood(model, &self->rows, self->thetas, 1, before, self->work);
    bc_rows_column(&self->rows, model->response_at)[5] = NAN;
    model->family->log_likelihood(model, &self->rows, self->thetas, 1, after, self->work);
    assert_true(isnan(after[5]));
    after[5] = before[5];
    for (size_t i = 0; i < EXAMPLE_ROWS; i++) {
        assert_close(after[i], before[i], 1e-12);
    }
}

static void a_missing_response_spoils_only_its_row(void **state) {
    (void)state;
    for_each_example(check_missing);
}

static void check_names(example *self) {
    static const struct {
        const char *family, *name;
        ptrdiff_t at;
    } expected[] = {
        {"linear", "Intercept", 0},
        {"linear", "sigma", 5},
        {"logistic", "group[2]", 4},
        {"poisson", "b", 2},
        {"negative_binomial", "shape", 5},
        {"softmax", "1/Intercept", 0},
        {"softmax", "3/a", 11},
        {"gaussian", "mean[c]", 2},
    };
    for (size_t i = 0; i < BC_COUNT(expected); i++) {
        if (is_family(self, expected[i].family)) {
            assert_int_equal(bc_strings_find(&self->model->names, expected[i].name),
                             expected[i].at);
        }
    }
    if (self->kind->components == 3) {
        assert_string_equal(self->model->names.items[2], "weight[3]");
        assert_string_equal(self->model->names.items[7], "mean[2,b]");
        assert_string_equal(self->model->names.items[20], "cov[2,a,c]");
    }
}

static void values_have_their_documented_names(void **state) {
    (void)state;
    for_each_of(basic_kinds, check_names);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numeric_responses_have_the_stated_mean_and_variance),
        cmocka_unit_test(classes_have_their_likelihoods_as_chances),
        cmocka_unit_test(a_missing_response_spoils_only_its_row),
        cmocka_unit_test(values_have_their_documented_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
