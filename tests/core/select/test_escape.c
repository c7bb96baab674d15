/* A few events among many rows, and one coefficient. The coreset is all rows at some multiple of
 * their weight. Above 1, its remainder curves upward, and the density rises again on the left. */
#include "tests/support/check.h"
#include "tests/support/tables.h"

#include "core/select/escape.h"

enum { ROWS = 400, EVENTS = 6 };

typedef struct {
    double found, on_a_grid;
} barriers;

static double barrier_on_a_grid(const bc_data *coreset, const bc_laplace *posterior) {
    BC_SCRATCH(arena);
    double *work = BC_NEW(&arena, double, bc_log_posterior_work(coreset->model)), deepest = 0;
    for (int step = 0; step < 2000; step++) {
        double theta = posterior->mode[0] - step / 50.0;
        double fall = posterior->log_posterior -
                      bc_log_posterior(coreset->model, coreset->rows, &theta, NULL, work);
        if (fall < -1) {
            return deepest;
        }
        deepest = fmax(deepest, fall);
    }
    return INFINITY;
}

static barriers barriers_at(double multiple) {
    BC_SCRATCH(arena);
    double y[ROWS];
    for (size_t i = 0; i < ROWS; i++) {
        y[i] = i < EVENTS;
    }
    bc_table table = {.rows = ROWS};
    table_add_numbers(&table, &arena, "y", y);
    bc_model_spec spec = default_spec("logistic");
    spec.response = "y";
    bc_data data = fit_data(&spec, &table, &arena);
    bc_error error;
    bc_laplace posterior;
    bc_rows rows;
    assert_ok(bc_laplace_fit(&data, NULL, 0, &arena, &posterior, &error), error);
    assert_ok(bc_data_load_all(&data, &arena, &rows, &error), error);
    for (size_t i = 0; i < ROWS; i++) {
        rows.weights[i] = multiple;
    }
    bc_data coreset = bc_data_of_rows(&data, &rows);
    bc_expansion own;
    assert_ok(bc_log_likelihood_expansion(&coreset, posterior.expanded_at, &arena, &own, &error),
              error);
    assert_ok(bc_remainder_of(data.model, posterior.expanded_at, &posterior.likelihood, &own,
                              &arena, &rows.remainder, &error),
              error);
    barriers both = {.on_a_grid = barrier_on_a_grid(&coreset, &posterior)};
    assert_ok(bc_escape_barrier(&data, &coreset, &posterior, 0, &both.found, &error), error);
    return both;
}

static void a_pass_has_the_depth_that_a_grid_shows(void **state) {
    (void)state;
    const double multiples[] = {1.2, 1.3, 1.5};
    for (size_t k = 0; k < BC_COUNT(multiples); k++) {
        barriers both = barriers_at(multiples[k]);
        assert_at_most(both.on_a_grid, 20);
        assert_close(both.found, both.on_a_grid, 0.05);
    }
}

static void a_remainder_that_curves_downward_has_none(void **state) {
    (void)state;
    assert_true(isinf(barriers_at(1).found) && isinf(barriers_at(0.5).found));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_pass_has_the_depth_that_a_grid_shows),
        cmocka_unit_test(a_remainder_that_curves_downward_has_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
