/* Non-negative least squares on a pool of rows. */
#include "core/select/block_set.h"
#include "core/select/distinct.h"
#include "core/select/pool.h"

#include <cblas.h>
#include <math.h>

enum { MOST_POOL_VALUES = 40 << 20, LEAST_BLOCK_SIZE = 350 };

static size_t pool_size(size_t size, size_t length) {
    return bc_max(bc_min(10 * size + 1000, MOST_POOL_VALUES / length), 3 * size);
}

/* The rows that the problem hints at, then the pool, with repeated rows merged. The hinted ones add
 * no weight, so that sums over the candidates stay unbiased. */
static bc_status list_candidates(const bc_selection_problem *problem, bc_arena *arena,
                                 bc_rows *candidates, bc_error *error) {
    BC_SCRATCH(scratch);
    bc_rows pool;
    size_t count = pool_size(problem->size, problem->projection->length);
    BC_TRY(bc_pool_draw(problem, count, &scratch, &pool, error));
    const bc_rows *earlier = problem->earlier, *wanted = problem->wanted;
    size_t hinted = (earlier ? earlier->count : 0) + (wanted ? wanted->count : 0);
    bc_rows all = bc_rows_new(&scratch, hinted + pool.count, pool.width);
    BC_TRY(bc_arena_status(&scratch, error));
    for (size_t i = 0; earlier && i < earlier->count; i++) {
        bc_rows_append(&all, earlier, i, 0);
    }
    for (size_t i = 0; wanted && i < wanted->count; i++) {
        bc_rows_append(&all, wanted, i, 0);
    }
    bc_rows_append_all(&all, &pool);
    bc_data data = bc_data_of_rows(problem->data, &all);
    bc_distinct distinct;
    BC_TRY(bc_distinct_find(&data, &scratch, &distinct, error));
    BC_TRY(bc_data_gather(&data, distinct.positions, distinct.count, arena, candidates, error));
    cblas_dcopy((int)distinct.count, distinct.weights, 1, candidates->weights, 1);
    return BC_OK;
}

/* The sum over all rows as its second-order expansion, plus the pool's estimate of the rest:
 * target = pool's sum + (expansion of all - expansion of the pool). */
static bc_status expand_target(const bc_selection_problem *problem, const bc_data *pool,
                               double *target, bc_error *error) {
    const bc_laplace *posterior = problem->posterior;
    BC_SCRATCH(scratch);
    bc_expansion of_pool;
    bc_rows rows = *pool->rows;
    BC_TRY(bc_log_likelihood_expansion(pool, posterior->expanded_at, &scratch, &of_pool, error));
    BC_TRY(bc_remainder_of(pool->model, posterior->expanded_at, &posterior->likelihood, &of_pool,
                           &scratch, &rows.remainder, error));
    bc_data corrected = bc_data_of_rows(pool, &rows);
    return bc_projection_target(problem->projection, &corrected, target, error);
}

static void begin_solving(const bc_selection_problem *problem) {
    double progress = (2 * problem->progress_from + problem->progress_to) / 3;
    bc_progress(problem->data->runtime, "select", progress);
}

static bc_status solve_in_blocks(const bc_selection_problem *problem, const bc_data *pool,
                                 const bc_nnls_problem *nnls, bc_nnls_solution *solution,
                                 bc_error *error) {
    BC_SCRATCH(scratch);
    float *vectors = bc_arena_reserve(&scratch, nnls->count, nnls->length * sizeof(float));
    BC_TRY(bc_arena_status(&scratch, error));
    BC_TRY(bc_project_rows_rounded(problem->projection, pool, vectors, error));
    begin_solving(problem);
    return bc_block_nnls_solve(nnls, vectors, pool->runtime, solution, error);
}

/* The quicker solver goes first, and the more precise one takes over if its digits run out. */
static bc_status solve(const bc_selection_problem *problem, const bc_data *pool,
                       bc_nnls_problem nnls, bc_nnls_solution *solution, bc_error *error) {
    size_t iterations = 0;
    if (nnls.size >= LEAST_BLOCK_SIZE) {
        BC_TRY(solve_in_blocks(problem, pool, &nnls, solution, error));
        if (solution->stop_reason != BC_STOP_CONVERGED) {
            return BC_OK;
        }
        iterations = solution->iterations;
        nnls.start = solution->weights;
        nnls.max_iterations -= iterations;
    }
    BC_SCRATCH(scratch);
    double *vectors = bc_arena_reserve(&scratch, nnls.count, nnls.length * sizeof(double));
    BC_TRY(bc_arena_status(&scratch, error));
    BC_TRY(bc_project_rows(problem->projection, pool, vectors, error));
    begin_solving(problem);
    BC_TRY(bc_nnls_solve(&nnls, vectors, pool->runtime, solution, error));
    solution->iterations += iterations;
    return BC_OK;
}

static bc_status select_by_nnls(const bc_selection_problem *problem, bc_arena *arena,
                                bc_selection *selection, bc_error *error) {
    const bc_data *data = problem->data;
    size_t length = problem->projection->length;
    BC_SCRATCH(scratch);
    bc_rows candidates;
    bc_progress(data->runtime, "pool", problem->progress_from);
    BC_TRY(list_candidates(problem, &scratch, &candidates, error));
    bc_data pool = bc_data_of_rows(data, &candidates);
    double *own_target = BC_NEW(&scratch, double, length);
    double *weights = BC_NEW(&scratch, double, candidates.count);
    BC_TRY(bc_arena_status(&scratch, error));
    if (problem->earlier) {
        /* Its rows are distinct, so they are still the first candidates. */
        cblas_dcopy((int)problem->earlier->count, problem->earlier->weights, 1, weights, 1);
    }
    if (!problem->target) {
        BC_TRY(problem->near_gaussian
                   ? expand_target(problem, &pool, own_target, error)
                   : bc_projection_target(problem->projection, data, own_target, error));
    }
    const double *target = problem->target ? problem->target : own_target;

    /* A saturated row has almost no vector, and would get a weight that explodes in the tails. */
    double least_norm = 1e-3 * cblas_dnrm2((int)length, target, 1) / bc_data_weight(data);
    bc_nnls_problem nnls = {.count = candidates.count,
                            .length = length,
                            .target = target,
                            .size = problem->size,
                            .max_iterations = problem->max_iterations,
                            .start = weights,
                            .enough = problem->enough,
                            .least_size = problem->least_size,
                            .least_norm = least_norm};
    bc_nnls_solution solution = {.weights = weights};
    BC_TRY(solve(problem, &pool, nnls, &solution, error));

    bc_rows chosen = candidates;
    chosen.count = 0;
    for (size_t i = 0; i < candidates.count; i++) {
        if (weights[i] > 0) {
            bc_rows_append(&chosen, &candidates, i, weights[i]);
        }
    }
    *selection = (bc_selection){.stop_reason = solution.stop_reason,
                                .iterations = solution.iterations,
                                .residual = solution.residual};
    return bc_rows_sorted(&chosen, arena, &selection->rows, error);
}

static void nnls_memory(const bc_model *model, int64_t rows, size_t size, size_t length,
                        size_t *least, size_t *wanted) {
    size_t count = bc_min((size_t)rows, pool_size(size, length) + 2 * size);
    size_t one_by_one = count * length * sizeof(double) + bc_nnls_memory(count, length, size);
    size_t in_blocks = count * length * sizeof(float) + bc_block_nnls_memory(count, length, size);
    *least = *wanted = 4 * count * (model->width + 4) * sizeof(double) +
                       bc_max(one_by_one, size >= LEAST_BLOCK_SIZE ? in_blocks : 0);
}

const bc_selector bc_nnls_selector = {
    .name = "nnls", .refines = true, .select = select_by_nnls, .memory = nnls_memory};
