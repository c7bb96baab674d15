/* Custom models against their built-in twins, and their bounds, branches and start. */
#include "tests/core/model/log_density.h"
#include "tests/support/check.h"

enum { ROWS = 101 };

#define FREE(name)                                                                                 \
    { name, -INFINITY, INFINITY, NAN }
#define LINK "(a + b * x + c * (g == 'q') + d * x * (g != 'p'))"
#define PRIOR                                                                                      \
    "normal_lpdf(a, 0, 10) + normal_lpdf(b, 0, 2.5) + normal_lpdf(c, 0, 2.5) + normal_lpdf(d, 0, " \
    "2.5)"

static const bc_custom_parameter coefficients[] = {
    FREE("a"), FREE("b"), FREE("c"), FREE("d"), {"s", 0, INFINITY, NAN}};
static const double theta[] = {0.3, -0.7, 0.5, 0.2, -0.4};

static bc_table example_table(bc_arena *arena) {
    bc_table table = {.rows = ROWS};
    double *x = table_add_column(&table, arena, "x"), *y = table_add_column(&table, arena, "y");
    double *k = table_add_column(&table, arena, "k"), *n = table_add_column(&table, arena, "n");
    double *w = table_add_column(&table, arena, "w");
    const char *groups[ROWS];
    for (size_t i = 0; i < ROWS; i++) {
        x[i] = 2 * sin((double)i);
        y[i] = i % 3 == 0;
        k[i] = (double)(i * i % 7);
        n[i] = k[i] + (double)(i % 4);
        w[i] = 0.5 + (double)(i % 5);
        groups[i] = i % 2 ? "p" : "q";
    }
    table_add_text(&table, arena, "g", groups);
    return table;
}

static void assert_all_close(const double *actual, const double *expected, size_t count) {
    for (size_t i = 0; i < count; i++) {
        assert_close(actual[i], expected[i], 1e-10);
    }
}

static void assert_twins(const bc_data *twins, bc_arena *arena) {
    size_t dimension = twins->model->dimension;
    assert_int_equal(twins[1].model->dimension, dimension);
    log_density at[2];
    double rises[2], by_row[2][1 + BC_COUNT(theta)][ROWS], reported[2][BC_COUNT(theta)];
    for (size_t t = 0; t < 2; t++) {
        const bc_model *model = twins[t].model;
        bc_rows rows = all_rows(&twins[t], arena);
        double *work = BC_NEW(arena, double, model->work_size);
        model->family->log_likelihood(model, &rows, theta, 1, by_row[t][0], work);
        for (size_t j = 0; j < dimension; j++) {
            model->family->partial(model, &rows, theta, j, by_row[t][1 + j], work);
        }
        bc_model_report(model, theta, reported[t]);
        at[t] = log_density_at(&twins[t], theta);
        /* A built-in prior has no constant. */
        rises[t] = at[t].value - log_density_at(&twins[t], (double[BC_COUNT(theta)]){0}).value;
    }
    assert_close(rises[0], rises[1], 1e-10);
    assert_all_close(reported[0], reported[1], dimension);
    assert_all_close(at[0].gradient, at[1].gradient, dimension);
    assert_all_close(by_row[0][0], by_row[1][0], ROWS);
    for (size_t j = 0; j < dimension; j++) {
        assert_all_close(by_row[0][1 + j], by_row[1][1 + j], ROWS);
        assert_all_close(at[0].curvature + j * dimension, at[1].curvature + j * dimension, j + 1);
    }
}

static void a_custom_model_equals_its_built_in_twin(void **state) {
    (void)state;
    const struct {
        const char *family, *formula, *likelihood;
        bool dispersed;
    } cases[] = {
        {"linear", "k ~ x * g", "normal_lpdf(k, " LINK ", s)", true},
        {"logistic", "y ~ x * g", "bernoulli_logit_lpmf(y, " LINK ")", false},
        {"poisson", "k ~ x * g + offset(log(w))", "poisson_log_lpmf(k, log(w) + " LINK ")", false},
        {"binomial", "k | trials(n) ~ x * g", "binomial_logit_lpmf(k | n, " LINK ")", false},
        {"negative_binomial", "k ~ x * g", "neg_binomial_2_log_lpmf(k, " LINK ", s)", true},
    };
    for (size_t c = 0; c < BC_COUNT(cases); c++) {
        BC_SCRATCH(arena);
        bc_table table = example_table(&arena);
        bc_model_spec built_in = default_spec(cases[c].family);
        bc_model_spec custom =
            custom_spec(coefficients, 4 + cases[c].dispersed, cases[c].likelihood);
        built_in.formula = cases[c].formula;
        built_in.standardize = false;
        custom.log_prior = cases[c].dispersed ? PRIOR " + lognormal_lpdf(s, 0, 2.5)" : PRIOR;
        built_in.weights = custom.weights = "w";
        bc_data twins[] = {fit_data(&custom, &table, &arena), fit_data(&built_in, &table, &arena)};
        assert_twins(twins, &arena);
    }
}

static void nonlinear_models_have_their_derivatives(void **state) {
    (void)state;
    const char *cases[] = {
        "student_t_lpdf(k, 2 + s, a * w^b, exp(c + d * x))",
        "log_mix(inv_logit(a), normal_lpdf(x, b, s), normal_lpdf(x, c + d * k, 2 * s))",
        "ifelse(y, weibull_lpdf(w, s, exp(a + b * x)), weibull_lccdf(w, s, exp(c * d + b * x)))",
        /* The branch that is not taken is not finite. */
        "normal_lpdf(k, ifelse(x > 0, a * log(x) + sqrt(s * x), b + c * d * x), s)",
        "log_mix(inv_logit(a + b * x), log(k == 0), poisson_log_lpmf(k, c + d * x * s))",
    };
    for (size_t c = 0; c < BC_COUNT(cases); c++) {
        BC_SCRATCH(arena);
        bc_table table = example_table(&arena);
        bc_model_spec spec = custom_spec(coefficients, BC_COUNT(coefficients), cases[c]);
        spec.log_prior = "normal_lpdf(a, b, s) + cauchy_lpdf(c * d, 0, 1)";
        bc_data data = fit_data(&spec, &table, &arena);
        assert_density_derivatives(&data, theta, cases[c]);
    }
}

/* With a flat prior and likelihood, the density of θ is the slope of the reported value. */
static void bounded_parameters_get_their_jacobian(void **state) {
    (void)state;
    const bc_custom_parameter cases[] = {
        {"p", 2, INFINITY, 2.5}, {"p", -INFINITY, -1, -7}, {"p", -3, 5, 4}};
    for (const bc_custom_parameter *p = cases; p < cases + BC_COUNT(cases); p++) {
        BC_SCRATCH(arena);
        bc_table table = example_table(&arena);
        bc_model_spec spec = custom_spec(p, 1, "p * (x > 9)");
        bc_data data = fit_data(&spec, &table, &arena);
        double start, values[2], constants[2];
        bc_error error;
        assert_ok(data.model->family->start(data.model, NULL, NULL, data.runtime, &start, &error),
                  error);
        bc_model_report(data.model, &start, values);
        assert_close(values[0], p->start, 1e-14);
        for (size_t t = 0; t < 2; t++) {
            bc_model_report(data.model, &(double){theta[t] - 1e-5}, &values[0]);
            bc_model_report(data.model, &(double){theta[t] + 1e-5}, &values[1]);
            assert_true(p->lower < values[0] && values[0] < p->upper);
            constants[t] =
                log_density_at(&data, theta + t).value - log(fabs(values[1] - values[0]));
        }
        assert_close(constants[0], constants[1], 1e-9);
        assert_density_derivatives(&data, theta, "a bound");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_custom_model_equals_its_built_in_twin),
        cmocka_unit_test(nonlinear_models_have_their_derivatives),
        cmocka_unit_test(bounded_parameters_get_their_jacobian),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
