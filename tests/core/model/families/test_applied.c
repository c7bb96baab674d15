/* Means, new responses, survival and priors of the families in applied.c. */
#include "core/model/families/survival.h"
#include "tests/core/model/families/examples.h"
#include "tests/support/check.h"

enum { MOST = EXAMPLE_MOST_VALUES, SIMULATIONS = 2000, ROWS_TRIED = 2 };

/* Of the plain density: its total, its mean, and its mass at or below `cut`. A continuous response
 * is integrated by the trapezoid rule in u, where its log, logit or arsinh is sinh(u). */
static void integrate(const example *self, const double *reported, size_t row, double cut,
                      double sums[3]) {
    bc_response kind = self->model->family->response;
    bool counts = kind == BC_RESPONSE_COUNT;
    const double step = 0.004;
    sums[0] = sums[2] =
        kind == BC_RESPONSE_AMOUNT ? exp(example_density_at(self, reported, row, 0)) : 0;
    sums[1] = 0;
    for (int k = 0; k < 3000; k++) {
        double u = (k - 1500) * step, x = sinh(u), y = exp(x), width = y;
        if (kind == BC_RESPONSE_SHARE) {
            y = 1 / (1 + exp(-x)), width = y * (1 - y);
        } else if (kind == BC_RESPONSE_REAL) {
            y = sinh(x), width = cosh(x);
        }
        y = counts ? k : y;
        width = counts ? 1 : width * cosh(u) * step;
        double mass = width == 0 ? 0 : width * exp(example_density_at(self, reported, row, y));
        sums[0] += mass, sums[1] += mass * y, sums[2] += y <= cut ? mass : 0;
    }
}

static void check_numbers(example *self) {
    const bc_model *model = self->model;
    if (self->kind->link || self->kind->left || model->classes.count) {
        return;
    }
    /* Tails must be light enough for a mean, and for the ends of the integral. */
    for (size_t j = 5; j < model->dimension; j++) {
        bool tames =
            strstr(model->names.items[j], "nu") || strstr(model->names.items[j], "precision");
        self->thetas[j] =
            self->thetas[j] / 4 + (tames && !strstr(model->names.items[j], "/c") ? 3 : 0);
    }
    double reported[MOST], means[EXAMPLE_ROWS];
    bc_model_report(model, self->thetas, reported);
    model->family->predict_mean(model, &self->rows, self->thetas, means, self->work);
    bc_random random = bc_random_stream(1, "simulate", 0);
    for (size_t i = 0; i < ROWS_TRIED; i++) {
        double sums[3], below = 0, cut = means[i] * (i ? 0.5 : 1.2);
        integrate(self, reported, i, cut, sums);
        assert_close(sums[0], 1, 1e-7);
        assert_close(means[i], sums[1], 1e-6);
        for (int s = 0; s < SIMULATIONS; s++) {
            below += model->family->simulate(model, &self->rows, i, self->thetas, means[i],
                                             &random) <= cut;
        }
        assert_at_most(fabs(below / SIMULATIONS - sums[2]), 4 * 0.5 / sqrt(SIMULATIONS));
    }
}

static void means_and_new_responses_follow_the_density(void **state) {
    (void)state;
    for_each_of(applied_kinds, check_numbers);
}

static void check_survival(example *self) {
    const bc_model *model = self->model;
    if (!bc_has_tails(model)) {
        return;
    }
    double reported[MOST], medians[EXAMPLE_ROWS], chances[EXAMPLE_ROWS];
    bc_model_report(model, self->thetas, reported);
    bc_find_medians(model, &self->rows, self->thetas, medians, self->work);
    bc_find_survival(model, &self->rows, self->thetas, 1.5, chances, self->work);
    for (size_t i = 0; i < EXAMPLE_ROWS; i++) {
        assert_close((double)example_tail(self, reported, i, medians[i], true), 0.5, 1e-9);
        assert_close(chances[i], (double)example_tail(self, reported, i, 1.5, true), 1e-11);
    }
    bc_find_survival(model, &self->rows, self->thetas, 0, chances, self->work);
    assert_true(model->family->response == BC_RESPONSE_REAL || chances[0] == 1);
}

static void medians_and_survival_match_the_tails(void **state) {
    (void)state;
    for_each_of(applied_kinds, check_survival);
}

/* Each draw's place in the distribution that is left between its bounds is uniform. */
static void check_bounded_draws(example *self) {
    const bc_model *model = self->model;
    if (model->censoring_at < 0) {
        return;
    }
    double reported[MOST], sum = 0, count = 0;
    bc_model_report(model, self->thetas, reported);
    bc_random random = bc_random_stream(1, "complete", 0);
    for (size_t draw = 0; draw < 4 * (size_t)EXAMPLE_ROWS; draw++) {
        size_t i = draw % EXAMPLE_ROWS;
        bool late = model->start_at >= 0;
        double code = late ? 1 : self->code[i], bound = late ? self->start[i] : self->y[i];
        double y = (late ? bc_response_after_start : bc_complete_response)(model, &self->rows, i,
                                                                           self->thetas, &random);
        if (code == 0 || bound == 0) {
            assert_true(late || fabs(y - bound) < 1e-12);
            continue;
        }
        long double outer = example_tail(self, reported, i, bound, code > 0);
        long double inner = code == 2 ? example_tail(self, reported, i, self->upper[i], true) : 0;
        double place =
            (double)((example_tail(self, reported, i, y, code > 0) - inner) / (outer - inner));
        assert_at_most(fabs(place - 0.5), 0.5 + 1e-6);
        sum += place - 0.5, count++;
    }
    assert_at_most(fabs(sum), 4 * sqrt(count / 12));
    if (model->upper_at >= 0 && strcmp(self->kind->family, "weibull") == 0) {
        /* Row 2 is right-censored, here where its cumulative hazard is in the hundreds or more. */
        double far = bc_rows_column(&self->rows, model->response_at)[2] = 1000;
        assert_close(bc_complete_response(model, &self->rows, 2, self->thetas, &random), far, 0.1);
    }
}

static void a_censored_response_is_drawn_within_its_bounds(void **state) {
    (void)state;
    for_each_of(applied_kinds, check_bounded_draws);
}

static double log_prior(example *self, const bc_model *model, const double *theta, double *gradient,
                        double *curvature) {
    bc_derivatives sums = {.gradient = gradient, .curvature = curvature};
    bc_model_add_log_prior(model, theta, &sums, self->work);
    return sums.value;
}

static void check_threshold_prior(example *self) {
    if (self->model->classes.count != 4) {
        return;
    }
    bc_model_spec spec = *self->model->spec;
    spec.priors = &(bc_named_prior){"threshold[3]", "normal(1, 0.5)"};
    spec.prior_count = 1;
    const bc_model *model = fit_data(&spec, &self->table, &self->arena).model;
    size_t d = model->dimension;
    double *theta = self->thetas, t[MOST], gradient[MOST] = {0}, curvature[MOST * MOST] = {0};
    bc_model_report(model, theta, t);
    double log_step = log(t[2] - t[1]);
    assert_close(log_prior(self, model, theta, gradient, curvature) -
                     log_prior(self, self->model, theta, NULL, NULL),
                 -2 * pow(t[2] - 1, 2) - log(0.5 * sqrt(2 * M_PI)) + log_step +
                     pow(log_step / 2.5, 2) / 2,
                 1e-12);
    for (size_t j = 0; j < d; j++) {
        double up[MOST] = {0}, down[MOST] = {0}, kept = theta[j];
        theta[j] = kept + 1e-5;
        double rise = log_prior(self, model, theta, up, NULL);
        theta[j] = kept - 1e-5;
        rise -= log_prior(self, model, theta, down, NULL);
        theta[j] = kept;
        assert_close(gradient[j], rise / 2e-5, 1e-7);
        for (size_t i = j; i < d; i++) {
            assert_close(curvature[i * d + j], (down[i] - up[i]) / 2e-5, 1e-7);
        }
    }
}

static void a_prior_by_name_is_on_the_threshold_itself(void **state) {
    (void)state;
    for_each_of(applied_kinds, check_threshold_prior);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(means_and_new_responses_follow_the_density),
        cmocka_unit_test(medians_and_survival_match_the_tails),
        cmocka_unit_test(a_censored_response_is_drawn_within_its_bounds),
        cmocka_unit_test(a_prior_by_name_is_on_the_threshold_itself),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
