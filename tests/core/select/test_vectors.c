#include "core/select/vectors.h"

#include "tests/core/select/trial.h"

enum { LENGTH = 21 };

static bc_vectors multiplied(trial *t, const double *direction) {
    bc_vectors vectors;
    bc_error error;
    assert_ok(bc_vectors_open(&t->data, LENGTH, 0, true, &t->arena, &vectors, &error), error);
    assert_ok(bc_vectors_project(&vectors, &t->projection, &error), error);
    assert_ok(bc_vectors_multiply(&vectors, direction, &error), error);
    return vectors;
}

static void agrees_with_rows_projected_one_by_one(void **state) {
    (void)state;
    TRIAL(t);
    trial_logistic(&t, 700, LENGTH);
    const double *direction = trial_noise(&t, LENGTH), *target = trial_sum(&t, &t.rows);
    bc_vectors vectors = multiplied(&t, direction);
    assert_int_equal(vectors.rows.count, 630);
    assert_close(vectors.scale, trial_total_norm(&t, &t.rows), 1e-12);
    for (size_t s = 0; s < LENGTH; s++) {
        assert_close(vectors.goal[s] * vectors.scale, target[s], 1e-11);
    }
    for (size_t i = 0; i < t.rows.count; i++) {
        bc_rows row = bc_rows_slice(&t.rows, i, 1);
        const double *vector = trial_sum(&t, &row);
        double unit[LENGTH], product = 0, norm = trial_total_norm(&t, &row);
        bc_error error;
        assert_ok(bc_vectors_units(&vectors, &i, 1, unit, &error), error);
        for (size_t s = 0; s < LENGTH; s++) {
            assert_close(unit[s], vector[s] / norm, 1e-11);
            product += vector[s] / norm * direction[s];
        }
        assert_close(vectors.products[i], product, 1e-11);
    }
}

static void run_backwards(bc_executor *self, size_t count, void (*work)(void *, size_t),
                          void *context) {
    (void)self;
    while (count-- > 0) {
        work(context, count);
    }
}

static void numbers_do_not_depend_on_memory_or_threads(void **state) {
    (void)state;
    TRIAL(t);
    trial_logistic(&t, 3000, LENGTH);
    const double *direction = trial_noise(&t, LENGTH);
    bc_vectors expected = multiplied(&t, direction);
    size_t least, wanted;
    bc_vectors_memory(t.data.model, bc_data_count(&t.data), LENGTH, true, &least, &wanted);
    bc_executor executor = {.for_each = run_backwards, .threads = 3};
    for (size_t eighths = 0; eighths <= 16; eighths++) {
        t.runtime.memory_budget = least + eighths * (wanted - least) / 8;
        t.runtime.executor = eighths % 2 ? &executor : NULL;
        bc_vectors actual = multiplied(&t, direction);
        assert_memory_equal(actual.goal, expected.goal, LENGTH * sizeof(double));
        assert_memory_equal(actual.products, expected.products,
                            expected.rows.count * sizeof(double));
    }
}

static size_t widest_batch;

static void note_width(bc_executor *self, size_t count, void (*work)(void *, size_t),
                       void *context) {
    widest_batch = count;
    run_backwards(self, count, work, context);
}

/* A vector that was computed again would show the changed draws. */
static void the_wanted_memory_serves_every_thread_and_keeps_every_vector(void **state) {
    (void)state;
    TRIAL(t);
    trial_logistic(&t, 3000, LENGTH);
    const double *direction = trial_noise(&t, LENGTH);
    bc_vectors expected = multiplied(&t, direction);
    bc_executor executor = {.for_each = note_width, .threads = 4};
    t.runtime.executor = &executor;
    size_t least;
    bc_vectors_memory(t.data.model, bc_data_count(&t.data), LENGTH, true, &least,
                      &t.runtime.memory_budget);
    bc_vectors actual = multiplied(&t, direction);
    t.projection.thetas = trial_noise(&t, LENGTH * t.data.model->dimension);
    bc_error error;
    assert_ok(bc_vectors_multiply(&actual, direction, &error), error);
    assert_memory_equal(actual.products, expected.products, expected.rows.count * sizeof(double));
    assert_int_equal(widest_batch, executor.threads);
}

static void names_the_row_whose_vector_is_not_finite(void **state) {
    (void)state;
    TRIAL(t);
    trial_gaussian(&t, 200, LENGTH);
    bc_rows_column(&t.rows, 0)[150] = 1e200;
    bc_data data = bc_data_of_rows(&t.data, &t.rows);
    bc_vectors vectors;
    bc_error error;
    assert_ok(bc_vectors_open(&data, LENGTH, 0, true, &t.arena, &vectors, &error), error);
    assert_refused(bc_vectors_project(&vectors, &t.projection, &error), BC_ERR_NUMERIC, error,
                   "row 150 is not finite");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agrees_with_rows_projected_one_by_one),
        cmocka_unit_test(numbers_do_not_depend_on_memory_or_threads),
        cmocka_unit_test(the_wanted_memory_serves_every_thread_and_keeps_every_vector),
        cmocka_unit_test(names_the_row_whose_vector_is_not_finite),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
