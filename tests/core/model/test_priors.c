/* Priors by name, which are in the data's units whatever the standardisation. */
#include "core/infer/laplace.h"
#include "tests/core/model/log_density.h"
#include "tests/support/check.h"

enum { ROWS = 200, PARAMETERS = 4 };

/* The columns are far from mean 0 and variance 1. */
static bc_table example_table(bc_arena *arena) {
    bc_table table = {.rows = ROWS};
    double *age = table_add_column(&table, arena, "age"), *y = table_add_column(&table, arena, "y");
    const char *sex[ROWS];
    for (size_t i = 0; i < ROWS; i++) {
        age[i] = (double)(20 + i * 7 % 50);
        y[i] = round(exp(1 + 0.03 * age[i] + sin((double)i)));
        sex[i] = i % 3 ? "Male" : "Female";
    }
    table_add_text(&table, arena, "sex", sex);
    return table;
}

static bc_model_spec spec_with(const char *family, const bc_named_prior *priors, size_t count) {
    bc_model_spec spec = default_spec(family);
    spec.formula = "y ~ age + sex";
    spec.priors = priors;
    spec.prior_count = count;
    return spec;
}

typedef struct {
    double means[PARAMETERS], sds[PARAMETERS];
} summary;

static summary posterior_of(const bc_model_spec *spec) {
    BC_SCRATCH(arena);
    bc_table table = example_table(&arena);
    bc_data data = fit_data(spec, &table, &arena);
    bc_laplace laplace;
    summary found;
    bc_error error;
    assert_ok(bc_laplace_fit(&data, NULL, 0, &arena, &laplace, &error), error);
    assert_true(laplace.proper);
    assert_ok(bc_laplace_report(data.model, &laplace, found.means, found.sds, &error), error);
    return found;
}

static void a_tight_prior_moves_its_parameter_where_it_says(void **state) {
    (void)state;
    const struct {
        const char *family;
        bc_named_prior prior;
        size_t position;
        double mean;
    } cases[] = {
        {"linear", {"Intercept", "normal(12, 1e-5)"}, 0, 12},
        {"linear", {"age", "normal(-0.25, 1e-5)"}, 1, -0.25},
        {"linear", {"SEX[male]", "normal(2 * 3, 1e-5)"}, 2, 6},
        {"linear", {"sigma", "lognormal(log(20), 1e-5 / 20)"}, 3, 20},
        {"poisson", {"Intercept", "normal(2, 1e-5)"}, 0, 2},
        {"negative_binomial", {"age", "normal(0.05, 1e-5)"}, 1, 0.05},
        {"negative_binomial", {"shape", "normal(1.25, 1e-5)"}, 3, 1.25},
    };
    for (size_t c = 0; c < BC_COUNT(cases); c++) {
        size_t j = cases[c].position;
        bc_model_spec spec = spec_with(cases[c].family, &cases[c].prior, 0);
        assert_true(fabs(posterior_of(&spec).means[j] - cases[c].mean) > 0.01);
        spec.prior_count = 1;
        summary found = posterior_of(&spec);
        assert_at_most(fabs(found.means[j] - cases[c].mean), 1e-5);
        assert_close(found.sds[j] / 1e-5, 1, 1e-3);
    }
}

static const bc_named_prior all_named[] = {{"Intercept", "student_t(3, 1, 2)"},
                                           {"age", "logistic(0.2, 0.05)"},
                                           {"sex[Male]", "cauchy(0, 1)"},
                                           {"sigma", "gamma(20, 2)"}};

static void with_every_prior_named_standardising_changes_nothing(void **state) {
    (void)state;
    bc_model_spec spec = spec_with("linear", all_named, PARAMETERS);
    summary standardised = posterior_of(&spec);
    spec.standardize = false;
    summary plain = posterior_of(&spec);
    for (size_t j = 0; j < PARAMETERS; j++) {
        assert_at_most(fabs(standardised.means[j] - plain.means[j]), 1e-3 * plain.sds[j]);
        assert_close(standardised.sds[j] / plain.sds[j], 1, 1e-3);
    }
}

static void named_priors_have_their_derivatives(void **state) {
    (void)state;
    BC_SCRATCH(arena);
    bc_table table = example_table(&arena);
    bc_model_spec spec = spec_with("linear", all_named, PARAMETERS);
    bc_data data = fit_data(&spec, &table, &arena);
    assert_density_derivatives(&data, (double[]){0.1, 0.4, -0.2, 0.3}, "named priors");
}

static void a_wrong_prior_is_refused_at_its_field(void **state) {
    (void)state;
    const struct {
        bc_named_prior prior;
        bc_status status;
        const char *words;
    } cases[] = {
        {{"agee", "normal(0, 1)"}, BC_ERR_UNKNOWN_FIELD, "Did you mean \"age\"?"},
        {{"sex[Mal]", "normal(0, 1)"}, BC_ERR_UNKNOWN_FIELD, "Did you mean \"sex[Male]\"?"},
        {{"age", "gauss(0, 1)"}, BC_ERR_EXPRESSION, "not a distribution"},
        {{"age", "gamma(1, 1)"}, BC_ERR_EXPRESSION, "rules out values"},
        {{"age", "normal(0)"}, BC_ERR_EXPRESSION, "takes 2 numbers"},
        {{"age", "normal(0, -1)"}, BC_ERR_EXPRESSION, "must be positive"},
        {{"age", "normal(0, sigma)"}, BC_ERR_EXPRESSION, "At character 11"},
    };
    for (size_t c = 0; c < BC_COUNT(cases); c++) {
        BC_SCRATCH(arena);
        bc_table table = example_table(&arena);
        bc_model_spec spec = spec_with("linear", &cases[c].prior, 1);
        const bc_model *model;
        bc_error error;
        assert_refused(try_fit(&spec, &table, &arena, &model, &(bc_strings){0}, &error),
                       cases[c].status, error, cases[c].words);
        assert_string_equal(error.pointer, bc_arena_printf(&arena, "/prior/parameters/%s",
                                                           cases[c].prior.parameter));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_tight_prior_moves_its_parameter_where_it_says),
        cmocka_unit_test(with_every_prior_named_standardising_changes_nothing),
        cmocka_unit_test(named_priors_have_their_derivatives),
        cmocka_unit_test(a_wrong_prior_is_refused_at_its_field),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
