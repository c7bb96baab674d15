#include "tests/core/select/trial.h"

#include "tests/support/tables.h"

void trial_free(trial *t) {
    bc_arena_free(&t->arena);
}

double *trial_noise(trial *t, size_t count) {
    double *values = BC_NEW(&t->arena, double, count);
    bc_random random = bc_random_stream(1, "trial", count + t->table.column_count);
    for (size_t i = 0; i < count; i++) {
        values[i] = bc_random_normal(&random);
    }
    return values;
}

static double *add_noise(trial *t, const char *name) {
    size_t rows = (size_t)t->table.rows;
    double *column = table_add_column(&t->table, &t->arena, name);
    return memcpy(column, trial_noise(t, rows), rows * sizeof(double));
}

static void pose(trial *t, const bc_model_spec *spec, size_t length) {
    t->data = fit_data(spec, &t->table, &t->arena);
    t->data.runtime = &t->runtime;
    t->rows = all_rows(&t->data, &t->arena);
    t->problem = (bc_selection_problem){.data = &t->data, .projection = &t->projection, .share = 1};
    double *thetas = BC_NEW(&t->arena, double, t->data.model->dimension *length);
    t->projection = (bc_projection){.length = length, .thetas = thetas};
    if (t->data.model->family->input == BC_INPUT_DRAWS) {
        for (size_t s = 0; s < length; s++) {
            thetas[s] = (double)s;
        }
        return;
    }
    bc_error error;
    assert_ok(bc_laplace_fit(&t->data, NULL, 0, &t->arena, &t->posterior, &error), error);
    t->problem.posterior = &t->posterior;
    bc_random random = bc_random_stream(1, "trial draws", 0);
    bc_laplace_draw(&t->posterior, &random, length, thetas);
}

void trial_gaussian(trial *t, size_t rows, size_t length) {
    t->table.rows = (int64_t)rows;
    add_noise(t, "x1");
    double *shifted = add_noise(t, "x2");
    for (size_t i = 0; i < rows; i++) {
        shifted[i] += 2;
    }
    bc_model_spec spec = default_spec("gaussian");
    spec.variance = spec.prior_scale = 1;
    spec.standardize = false;
    pose(t, &spec, length);
}

void trial_logistic(trial *t, size_t rows, size_t length) {
    t->table.rows = (int64_t)rows;
    const double *x1 = add_noise(t, "x1"), *x2 = add_noise(t, "x2");
    double *y = add_noise(t, "y"), *x3 = trial_noise(t, rows + 1);
    for (size_t i = 0; i < rows; i++) {
        y[i] = x1[i] - 0.5 * x2[i] + 2 * y[i] > 1;
        x3[i] = i % 10 == 3 ? NAN : x3[i];
    }
    table_add_numbers(&t->table, &t->arena, "x3", x3);
    bc_model_spec spec = default_spec("logistic");
    spec.response = "y";
    pose(t, &spec, length);
}

void trial_matrix(trial *t, const double *values, const double *weights, size_t rows,
                  size_t length) {
    t->table.rows = (int64_t)rows;
    for (size_t s = 0; s < length; s++) {
        const char *name = bc_arena_printf(&t->arena, "draw%zu", s);
        double *column = table_add_column(&t->table, &t->arena, name);
        for (size_t i = 0; i < rows; i++) {
            column[i] = values[i * length + s];
        }
    }
    bc_model_spec spec = default_spec("log_lik");
    if (weights) {
        table_add_numbers(&t->table, &t->arena, "copies", weights);
        spec.weights = "copies";
    }
    pose(t, &spec, length);
}

void assert_valid_coreset(const bc_rows *rows, size_t size) {
    assert_in_range(rows->count, 1, size);
    for (size_t i = 0; i < rows->count; i++) {
        assert_true(isfinite(rows->weights[i]) && rows->weights[i] > 0);
        assert_true(i == 0 || rows->ids[i - 1] < rows->ids[i]);
    }
}

void assert_same_coreset(const bc_rows *actual, const bc_rows *expected, double tolerance) {
    assert_int_equal(actual->count, expected->count);
    for (size_t i = 0; i < actual->count; i++) {
        assert_int_equal(actual->ids[i], expected->ids[i]);
        assert_close(actual->weights[i], expected->weights[i], tolerance);
    }
}

bc_selection trial_select(trial *t, const char *selector, size_t size, size_t max_iterations) {
    t->problem.size = size;
    t->problem.max_iterations = max_iterations;
    bc_selection selection;
    bc_error error;
    assert_ok(bc_selector_named(selector)->select(&t->problem, &t->arena, &selection, &error),
              error);
    assert_valid_coreset(&selection.rows, size);
    assert_at_most(selection.iterations, max_iterations);
    return selection;
}

static double *vectors_of(trial *t, const bc_rows *rows) {
    double *vectors = BC_NEW(&t->arena, double, rows->count * t->projection.length);
    double *work = BC_NEW(&t->arena, double, bc_projection_work(t->data.model));
    bc_project(&t->projection, t->data.model, rows, vectors, work);
    return vectors;
}

static double norm_of(const double *vector, size_t length) {
    double norm = 0;
    for (size_t s = 0; s < length; s++) {
        norm = hypot(norm, vector[s]);
    }
    return norm;
}

double *trial_sum(trial *t, const bc_rows *rows) {
    size_t length = t->projection.length;
    double *sum = BC_NEW(&t->arena, double, length), *vectors = vectors_of(t, rows);
    for (size_t k = 0; k < rows->count * length; k++) {
        sum[k % length] += rows->weights[k / length] * vectors[k];
    }
    return sum;
}

double trial_total_norm(trial *t, const bc_rows *rows) {
    size_t length = t->projection.length;
    double total = 0, *vectors = vectors_of(t, rows);
    for (size_t i = 0; i < rows->count; i++) {
        total += rows->weights[i] * norm_of(vectors + i * length, length);
    }
    return total;
}

double trial_error(trial *t, const bc_rows *rows) {
    size_t length = t->projection.length;
    double *target = trial_sum(t, &t->rows), *sum = trial_sum(t, rows);
    for (size_t s = 0; s < length; s++) {
        sum[s] -= target[s];
    }
    return norm_of(sum, length) / norm_of(target, length);
}

void assert_error_falls(trial *t, const char *selector, size_t size) {
    double before = INFINITY, first = 0;
    for (size_t iterations = 1; iterations <= 2 * size; iterations++) {
        bc_selection selection = trial_select(t, selector, size, iterations);
        double error = trial_error(t, &selection.rows);
        assert_at_most(error, before + 1e-12);
        before = error;
        first = iterations == 1 ? error : first;
    }
    assert_at_most(before, 0.8 * first);
}
