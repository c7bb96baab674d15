#include "tests/support/check.h"

#include "core/base/floats.h"
#include "core/select/block_set.h"

#include <cblas.h>

enum { COUNT = 300, LENGTH = 120 };

typedef struct {
    double vectors[COUNT * LENGTH], target[LENGTH], weights[COUNT];
    bool in_blocks;
    bc_nnls_problem problem;
    bc_nnls_solution solution;
} instance;

/* Coordinate s of every vector is scaled by decay^s. */
static instance *random_instance(void **state, bc_arena *arena, size_t count, double decay) {
    instance *it = BC_NEW(arena, instance, 1);
    it->in_blocks = *state != NULL;
    bc_random random = bc_random_stream(3, "test", 0);
    for (size_t i = 0; i < count * LENGTH; i++) {
        it->vectors[i] = bc_random_normal(&random) * pow(decay, (double)(i % LENGTH));
    }
    for (size_t s = 0; s < LENGTH; s++) {
        it->target[s] = bc_random_normal(&random) * pow(decay, (double)s);
    }
    it->problem = (bc_nnls_problem){.count = count,
                                    .length = LENGTH,
                                    .target = it->target,
                                    .size = COUNT,
                                    .max_iterations = 10000};
    it->solution.weights = it->weights;
    return it;
}

/* Rounds them in place too, so that both solvers have one problem. */
static const float *round_all(double *values, size_t count, bc_arena *arena) {
    float *rounded = BC_NEW(arena, float, count);
    bc_to_floats(values, count, rounded);
    bc_to_doubles(rounded, count, values);
    return rounded;
}

/* Solves, checks the reported residual against the true one, and gives the number of weights. */
static size_t solve(instance *it, double *residual) {
    bc_error error;
    bc_runtime runtime = {0};
    BC_SCRATCH(arena);
    const float *rounded =
        it->in_blocks ? round_all(it->vectors, BC_COUNT(it->vectors), &arena) : NULL;
    assert_ok(rounded ? bc_block_nnls_solve(&it->problem, rounded, &runtime, &it->solution, &error)
                      : bc_nnls_solve(&it->problem, it->vectors, &runtime, &it->solution, &error),
              error);
    memcpy(residual, it->target, sizeof it->target);
    size_t positive = 0;
    for (size_t i = 0; i < it->problem.count; i++) {
        assert_true(it->weights[i] >= 0);
        positive += it->weights[i] > 0;
        if (it->weights[i] > 0) {
            cblas_daxpy(LENGTH, -it->weights[i], it->vectors + i * LENGTH, 1, residual, 1);
        }
    }
    assert_close(it->solution.residual, cblas_dnrm2(LENGTH, residual, 1), 1e-10);
    return positive;
}

static void the_solution_meets_the_kkt_conditions(void **state) {
    BC_SCRATCH(arena);
    instance *it = random_instance(state, &arena, 150, 0.97);
    double residual[LENGTH];
    assert_in_range(solve(it, residual), 30, 119);
    assert_int_equal(it->solution.stop_reason, BC_STOP_CONVERGED);
    for (size_t i = 0; i < 150; i++) {
        double slope = cblas_ddot(LENGTH, it->vectors + i * LENGTH, 1, residual, 1);
        assert_at_most(it->weights[i] > 0 ? fabs(slope) : slope, 1e-9);
    }
}

static void a_planted_solution_is_found_and_not_padded(void **state) {
    BC_SCRATCH(arena);
    instance *it = random_instance(state, &arena, COUNT, 1);
    memset(it->target, 0, sizeof it->target);
    for (size_t k = 1; k <= 6; k++) {
        cblas_daxpy(LENGTH, (double)k, it->vectors + 40 * k * LENGTH, 1, it->target, 1);
    }
    double residual[LENGTH];
    assert_int_equal(solve(it, residual), 6);
    for (size_t k = 1; k <= 6; k++) {
        assert_close(it->weights[40 * k], (double)k, 1e-10);
    }
}

static void directions_a_million_times_smaller_are_matched(void **state) {
    BC_SCRATCH(arena);
    instance *it = random_instance(state, &arena, COUNT, 0.7);
    double residual[LENGTH];
    solve(it, residual);
    assert_at_most(it->solution.residual, 1e-7);
}

/* Single precision alone cannot tell vectors apart whose differences are 1e-4 of their length. */
static void blocks_turn_to_double_precision_where_they_need_it(void **state) {
    BC_SCRATCH(arena);
    instance *it = random_instance(state, &arena, COUNT, 1);
    it->in_blocks = true;
    for (size_t i = 0; i < BC_COUNT(it->vectors); i++) {
        it->vectors[i] *= i % LENGTH < 10 ? 1 : 1e-4;
    }
    for (size_t s = 0; s < LENGTH; s++) {
        it->target[s] *= s < 10 ? 1e-4 : 1e-4 / 2;
    }
    double residual[LENGTH];
    it->problem.enough = cblas_dnrm2(LENGTH, it->target, 1) / 4;
    assert_in_range(solve(it, residual), 30, LENGTH);
    assert_int_equal(it->solution.stop_reason, BC_STOP_TARGET_KL);
}

static void each_bound_gives_its_reason(void **state) {
    BC_SCRATCH(arena);
    instance *it = random_instance(state, &arena, COUNT, 1);
    double residual[LENGTH];
    it->problem.size = 10;
    assert_int_equal(solve(it, residual), 10);
    assert_int_equal(it->solution.stop_reason, BC_STOP_SIZE);
    double at_ten = it->solution.residual;

    it->problem.size = COUNT;
    it->problem.start = it->weights;
    it->problem.max_iterations = 3;
    assert_int_equal(solve(it, residual), 13);
    assert_int_equal(it->solution.stop_reason, BC_STOP_MAX_ITERATIONS);
    assert_true(it->solution.residual < at_ten);

    it->problem.max_iterations = 1000;
    it->problem.enough = 4;
    solve(it, residual);
    assert_int_equal(it->solution.stop_reason, BC_STOP_TARGET_KL);
    assert_in_range((int)(10 * it->solution.residual), 35, 39);
}

static void repeated_short_and_infinite_vectors_are_passed_over(void **state) {
    BC_SCRATCH(arena);
    instance *it = random_instance(state, &arena, 50, 1);
    double *vectors = it->vectors, residual[LENGTH];
    for (size_t s = 0; s < LENGTH; s++) {
        vectors[s] = 1e-9 * it->target[s];
        vectors[LENGTH + s] = s == 7 ? -INFINITY : it->target[s];
        vectors[(size_t)2 * LENGTH + s] = vectors[(size_t)3 * LENGTH + s] += it->target[s];
    }
    it->problem.least_norm = 1e-6;
    solve(it, residual);
    assert_true(it->weights[0] == 0 && it->weights[1] == 0);
    assert_true((it->weights[2] > 0) != (it->weights[3] > 0));
}

static void blocks_go_on_from_a_start_longer_than_their_list(void **state) {
    (void)state;
    enum { MANY = 1200, LONG = 700 };
    BC_SCRATCH(arena);
    double *vectors = BC_NEW(&arena, double, ((size_t)MANY * LONG)), target[LONG];
    double weights[MANY], exact[MANY];
    bc_random random = bc_random_stream(4, "test", 0);
    for (size_t i = 0; i < (size_t)MANY * LONG; i++) {
        vectors[i] = bc_random_normal(&random) * (i % LONG < 20 ? 30 : 1);
    }
    for (size_t s = 0; s < LONG; s++) {
        target[s] = bc_random_normal(&random);
    }
    bc_nnls_problem problem = {
        .count = MANY, .length = LONG, .target = target, .size = MANY, .max_iterations = 10000};
    bc_nnls_solution one_by_one = {.weights = exact}, blocks = {.weights = weights};
    bc_runtime runtime = {0};
    bc_error error;
    const float *rounded = round_all(vectors, (size_t)MANY * LONG, &arena);
    assert_ok(bc_nnls_solve(&problem, vectors, &runtime, &one_by_one, &error), error);
    problem.size = 400;
    assert_ok(bc_block_nnls_solve(&problem, rounded, &runtime, &blocks, &error), error);
    assert_int_equal(blocks.stop_reason, BC_STOP_SIZE);
    double at_400 = blocks.residual;
    problem.start = weights;
    assert_ok(bc_block_nnls_solve(&problem, rounded, &runtime, &blocks, &error), error);
    assert_int_equal(blocks.iterations, 0);
    assert_close(blocks.residual, at_400, 1e-10);
    problem.size = MANY;
    assert_ok(bc_block_nnls_solve(&problem, rounded, &runtime, &blocks, &error), error);
    assert_close(blocks.residual, one_by_one.residual, 1e-6);
}

#define BOTH(test)                                                                                 \
    cmocka_unit_test(test), {                                                                      \
#test " in blocks", test, NULL, NULL, "blocks"                                             \
    }

int main(void) {
    const struct CMUnitTest tests[] = {
        BOTH(the_solution_meets_the_kkt_conditions),
        cmocka_unit_test(a_planted_solution_is_found_and_not_padded),
        cmocka_unit_test(directions_a_million_times_smaller_are_matched),
        cmocka_unit_test(blocks_turn_to_double_precision_where_they_need_it),
        BOTH(each_bound_gives_its_reason),
        cmocka_unit_test(blocks_go_on_from_a_start_longer_than_their_list),
        BOTH(repeated_short_and_infinite_vectors_are_passed_over),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
