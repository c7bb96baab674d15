/* What every built-in family promises: its values, sums and derivatives. */
#include "core/model/expression/program.h"
#include "core/model/families/regression.h"
#include "tests/core/model/families/examples.h"
#include "tests/support/check.h"

#define STEP 1e-5

enum { MOST = EXAMPLE_MOST_VALUES };

typedef struct {
    double value, gradient[MOST], curvature[MOST * MOST];
} derivatives;

static void add_derivatives(const example *self, const bc_rows *rows, const double *theta,
                            bool curved, derivatives *out) {
    bc_derivatives sums = {out->value, out->gradient, .curvature = curved ? out->curvature : NULL};
    self->model->family->add_derivatives(self->model, rows, theta, &sums, self->work);
    out->value = sums.value;
}

/* The log of the units that standardising took out of the density. */
static double log_units(const bc_model *model) {
    double sum = log(model->response_scale);
    for (size_t j = 0; model->family->input == BC_INPUT_COLUMNS && j < model->term_count; j++) {
        sum += log(model->terms[j].scale);
    }
    return sum;
}

static void check_values(example *self) {
    const bc_model *model = self->model;
    double *values = BC_NEW(&self->arena, double, (size_t)BC_CHUNK_DRAWS *EXAMPLE_ROWS);
    double reported[MOST];
    for (size_t draws = 1; draws <= BC_CHUNK_DRAWS; draws += BC_CHUNK_DRAWS - 1) {
        model->family->log_likelihood(model, &self->rows, self->thetas, draws, values, self->work);
        for (size_t s = 0; s < draws; s++) {
            bc_model_report(model, self->thetas + s * model->dimension, reported);
            for (size_t i = 0; i < EXAMPLE_ROWS; i++) {
                assert_close(values[s * EXAMPLE_ROWS + i] - log_units(model),
                             self->kind->log_density(self, reported, i), 1e-11);
            }
        }
    }
}

static void values_match_plain_formulas_in_the_datas_units(void **state) {
    (void)state;
    for_each_example(check_values);
}

/* Adds the part's value to each row that it is for. */
static void add_part(example *self, const bc_density_part *part, const double *predictors,
                     double *sums) {
    BC_SCRATCH_GRAPH(graph, "");
    bc_node *variables[MOST], *value;
    for (size_t k = 0; k < self->model->predictor_count; k++) {
        variables[k] = bc_graph_input(&graph, BC_OP_VARIABLE, k);
    }
    bc_program program;
    bc_error error;
    assert_ok(bc_graph_lower(&graph, part->tree, variables, &value, &error), error);
    assert_ok(bc_program_compile(&graph, &value, 1, &self->arena, &program, &error), error);
    bc_frame frame =
        bc_frame_of(EXAMPLE_ROWS, bc_rows_column(&self->rows, 0), self->rows.stride, predictors,
                    BC_NEW(&self->arena, double, program.registers *EXAMPLE_ROWS));
    bc_program_run(&program, &frame);
    for (size_t i = 0; i < EXAMPLE_ROWS; i++) {
        if (bc_row_meets(part->rows, &self->rows, i)) {
            sums[i] += bc_program_output(&program, &frame, 0)[i];
        }
    }
}

static void check_text(example *self) {
    const bc_model *model = self->model;
    if (!model->family->distribution) {
        return;
    }
    double *predictors = BC_NEW(&self->arena, double, model->predictor_count *EXAMPLE_ROWS);
    for (size_t k = 0; k < model->predictor_count; k++) {
        bc_predictor_values(&model->predictors[k], &self->rows, self->thetas, model->dimension, 1,
                            predictors + k * EXAMPLE_ROWS);
    }
    bc_density density;
    bc_error error;
    assert_ok(bc_density_of(model, &self->arena, &density, &error), error);
    double written[EXAMPLE_ROWS] = {0}, values[EXAMPLE_ROWS];
    for (size_t p = 0; p < density.count; p++) {
        add_part(self, &density.parts[p], predictors, written);
    }
    model->family->log_likelihood(model, &self->rows, self->thetas, 1, values, self->work);
    for (size_t i = 0; i < EXAMPLE_ROWS; i++) {
        assert_close(written[i], values[i], 1e-10);
    }
}

static void the_text_that_is_exported_equals_the_kernels(void **state) {
    (void)state;
    for_each_example(check_text);
}

static void check_sums_at(example *self, const double *thetas) {
    const bc_model *model = self->model;
    double *values = BC_NEW(&self->arena, double, (size_t)BC_CHUNK_DRAWS *EXAMPLE_ROWS);
    double sums[BC_CHUNK_DRAWS] = {0};
    model->family->log_likelihood(model, &self->rows, thetas, BC_CHUNK_DRAWS, values, self->work);
    for (int twice = 0; twice < 2 && model->family->add_log_likelihood; twice++) {
        model->family->add_log_likelihood(model, &self->rows, thetas, BC_CHUNK_DRAWS, sums,
                                          self->work);
    }
    for (size_t s = 0; s < BC_CHUNK_DRAWS; s++) {
        double plain = 0, magnitude = 0; /* rounding goes by the terms, whose signs may differ */
        for (size_t i = 0; i < EXAMPLE_ROWS; i++) {
            plain += self->rows.weights[i] * values[s * EXAMPLE_ROWS + i];
            magnitude += self->rows.weights[i] * fabs(values[s * EXAMPLE_ROWS + i]);
        }
        derivatives at = {0};
        add_derivatives(self, &self->rows, thetas + s * model->dimension, false, &at);
        assert_true(isfinite(plain));
        assert_close(at.value, plain, 1e-13);
        if (model->family->add_log_likelihood) {
            assert_at_most(fabs(sums[s] / 2 - plain), 1e-13 * magnitude);
        }
    }
}

static void check_sums(example *self) {
    check_sums_at(self, self->thetas);
    for (size_t i = 0; i < EXAMPLE_ROWS; i++) {
        self->rows.weights[i] = 2.5;
    }
    check_sums_at(self, self->thetas);
}

static void sums_match_the_rows_with_equal_and_unequal_weights(void **state) {
    (void)state;
    for_each_example(check_sums);
}

static void check_extremes(example *self) {
    const bc_model *model = self->model;
    if (model->family->input != BC_INPUT_REGRESSION ||
        strcmp(model->family->name, "poisson") == 0) {
        return;
    }
    size_t coefficients = model->dimension - model->dimension % model->term_count;
    for (size_t j = 0; j < BC_CHUNK_DRAWS * model->dimension; j++) {
        self->thetas[j] *= j % model->dimension < coefficients ? 1e6 : 1;
    }
    check_sums(self);
    derivatives at = {0};
    add_derivatives(self, &self->rows, self->thetas, true, &at);
    for (size_t j = 0; j < model->dimension; j++) {
        assert_true(isfinite(at.gradient[j]) && isfinite(at.curvature[j * (model->dimension + 1)]));
    }
}

static void predictors_in_the_millions_do_not_overflow(void **state) {
    (void)state;
    for_each_of(basic_kinds, check_extremes);
}

static void check_derivatives(example *self) {
    const bc_model *model = self->model;
    size_t d = model->dimension;
    derivatives at = {0};
    add_derivatives(self, &self->rows, self->thetas, true, &at);
    for (size_t j = 0; j < d; j++) {
        double moved[2 * MOST], values[2 * EXAMPLE_ROWS], partials[EXAMPLE_ROWS];
        memcpy(moved, self->thetas, d * sizeof *moved);
        memcpy(moved + d, self->thetas, d * sizeof *moved);
        moved[j] += STEP;
        moved[d + j] -= STEP;
        derivatives up = {0}, down = {0};
        add_derivatives(self, &self->rows, moved, false, &up);
        add_derivatives(self, &self->rows, moved + d, false, &down);
        assert_close(at.gradient[j], (up.value - down.value) / (2 * STEP), 1e-6);
        for (size_t i = j; i < d; i++) {
            assert_close(at.curvature[i * d + j], (down.gradient[i] - up.gradient[i]) / (2 * STEP),
                         1e-6);
        }

        model->family->log_likelihood(model, &self->rows, moved, 2, values, self->work);
        model->family->partial(model, &self->rows, self->thetas, j, partials, self->work);
        for (size_t i = 0; i < EXAMPLE_ROWS; i++) {
            assert_close(partials[i], (values[i] - values[EXAMPLE_ROWS + i]) / (2 * STEP), 1e-6);
        }
    }
}

static void derivatives_match_finite_differences(void **state) {
    (void)state;
    for_each_example(check_derivatives);
}

/* The intercept moves η one for one, so its partial is the slope. */
static void check_link(example *self) {
    const bc_model *model = self->model;
    if (!model->family->distribution) {
        return;
    }
    double slope[EXAMPLE_ROWS], curvature[EXAMPLE_ROWS], up[EXAMPLE_ROWS], down[EXAMPLE_ROWS];
    bc_regression_main_derivatives(model, &self->rows, self->thetas, slope, curvature, self->work);
    self->thetas[0] += STEP;
    model->family->partial(model, &self->rows, self->thetas, 0, up, self->work);
    self->thetas[0] -= 2 * STEP;
    model->family->partial(model, &self->rows, self->thetas, 0, down, self->work);
    for (size_t i = 0; i < EXAMPLE_ROWS; i++) {
        assert_close(slope[i], (up[i] + down[i]) / 2, 1e-7);
        assert_close(curvature[i], (down[i] - up[i]) / (2 * STEP), 1e-7);
    }
}

static void link_derivatives_match_finite_differences(void **state) {
    (void)state;
    for_each_example(check_link);
}

static void check_copies(example *self) {
    size_t d = self->model->dimension;
    bc_rows copies = bc_rows_new(&self->arena, BC_CHUNK_ROWS, self->rows.width);
    for (size_t i = 0; i < EXAMPLE_ROWS; i++) {
        /* This fills a whole chunk. */
        self->rows.weights[i] = i < 154 ? 3 : i == 154 ? 2 : 1;
        for (int copy = 0; copy < self->rows.weights[i]; copy++) {
            bc_rows_append(&copies, &self->rows, i, 1);
        }
    }
    derivatives weighted = {0}, copied = {0};
    /* In two parts, to show that each sum is added to. */
    bc_rows head = bc_rows_slice(&self->rows, 0, 3), tail = bc_rows_slice(&self->rows, 3, SIZE_MAX);
    add_derivatives(self, &head, self->thetas, true, &weighted);
    add_derivatives(self, &tail, self->thetas, true, &weighted);
    add_derivatives(self, &copies, self->thetas, true, &copied);
    assert_close(weighted.value, copied.value, 1e-13);
    for (size_t i = 0; i < d; i++) {
        assert_close(weighted.gradient[i], copied.gradient[i], 1e-11);
        for (size_t j = 0; j <= i; j++) {
            assert_close(weighted.curvature[i * d + j], copied.curvature[i * d + j], 1e-10);
        }
    }
}

static void weight_three_is_three_copies(void **state) {
    (void)state;
    for_each_example(check_copies);
}

/* Newton's step in the intercept, first mean or first logit is short. */
static void check_start(example *self) {
    double theta[MOST];
    bc_random random = bc_random_stream(1, "start", 0);
    bc_error error;
    assert_ok(self->model->family->start(self->model, &self->rows, &random, &(bc_runtime){0}, theta,
                                         &error),
              error);
    derivatives at = {0};
    add_derivatives(self, &self->rows, theta, true, &at);
    assert_at_most(fabs(at.gradient[0]), 0.1 * at.curvature[0]);
}

static void a_start_fits_the_first_parameter(void **state) {
    (void)state;
    for_each_of(basic_kinds, check_start);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_match_plain_formulas_in_the_datas_units),
        cmocka_unit_test(the_text_that_is_exported_equals_the_kernels),
        cmocka_unit_test(sums_match_the_rows_with_equal_and_unequal_weights),
        cmocka_unit_test(predictors_in_the_millions_do_not_overflow),
        cmocka_unit_test(derivatives_match_finite_differences),
        cmocka_unit_test(link_derivatives_match_finite_differences),
        cmocka_unit_test(weight_three_is_three_copies),
        cmocka_unit_test(a_start_fits_the_first_parameter),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
