/* Sparse variational inference (Campbell and Beronov 2019): lower KL(coreset's posterior ‖ full
 * posterior). With f the rows' log-likelihoods and m their own weights, its gradient in the weights
 * w is -Cov[f, fᵀ(m - w)] under the coreset's posterior. So each iteration draws from that
 * posterior, adds the row best correlated with the residual, and steps down the KL.
 *
 * The step is along the natural gradient, projected on w ≥ 0: toward the non-negative least squares
 * fit of the goal. Its length is halved until the KL between Laplace approximations falls. That
 * takes one pass over the rows where plain stochastic gradient steps take a hundred. */
#include "core/select/active_set.h"
#include "core/select/support.h"

#include <cblas.h>
#include <math.h>

enum { MOST_HALVINGS = 5 };
/* It has converged when the KL has not fallen by this share in so many iterations, or is nil. */
enum { PATIENCE = 20 };
static const double LEAST_GAIN = 0.01, NIL_KL = 1e-10;

/* The posterior of some weights. The KL is infinite if it has no proper mode. */
typedef struct {
    bc_arena arena;
    bc_laplace laplace;
    double kl;
} fit;

typedef struct {
    bc_support support;
    const bc_laplace *full;
    fit current;
    bc_projection projection;
    double *thetas;
    double *weights, *proposal, *trial; /* by place in the support */
    size_t *best_indices, best_count;
    double *best_weights, best_kl;
} descent;

static size_t own_bytes(const bc_model *model, int64_t rows, size_t size, size_t length) {
    size_t values = length * model->dimension + size * (model->width + 8) + (size_t)rows;
    return sizeof(double) * values + 2 * bc_laplace_memory(model) +
           bc_nnls_memory(size, length, size);
}

static void sparse_vi_memory(const bc_model *model, int64_t rows, size_t size, size_t length,
                             size_t *least, size_t *wanted) {
    bc_support_memory(model, rows, size, length, least, wanted);
    *least += own_bytes(model, rows, size, length);
    *wanted += own_bytes(model, rows, size, length);
}

/* A partition stands for the full data once its weights are divided by its share. */
static bc_status fit_rows(const bc_selection_problem *problem, bc_rows rows, const double *weights,
                          bc_arena *arena, bc_laplace *laplace, bc_error *error) {
    BC_SCRATCH(scratch);
    rows.weights = BC_COPY(&scratch, double, weights, rows.count);
    BC_TRY(bc_arena_status(&scratch, error));
    cblas_dscal(rows.count, 1 / problem->share, rows.weights, 1);
    bc_data data = bc_data_of_rows(problem->data, &rows);
    bc_status status =
        bc_laplace_fit(&data, problem->posterior->mode, problem->seed, arena, laplace, error);
    if (status == BC_ERR_NUMERIC) {
        laplace->proper = false;
        return BC_OK;
    }
    return status;
}

static bc_status fit_weights(const descent *state, const double *weights, fit *result,
                             bc_error *error) {
    BC_SCRATCH(scratch);
    const bc_support *support = &state->support;
    bc_rows rows;
    BC_TRY(bc_vectors_gather(&support->vectors, support->indices, support->count, &scratch, &rows,
                             error));
    BC_TRY(fit_rows(support->problem, rows, weights, &result->arena, &result->laplace, error));
    result->kl = INFINITY;
    if (result->laplace.proper) {
        BC_TRY(bc_laplace_kl(&result->laplace, state->full, &result->kl, error));
    }
    result->kl = isnan(result->kl) ? INFINITY : result->kl;
    return BC_OK;
}

/* The vectors at fresh draws from the coreset's posterior. While that has no mode, or reaches where
 * a row is impossible, the full posterior's draws stand in. */
static bc_status redraw(descent *state, size_t iteration, bc_error *error) {
    bc_vectors *vectors = &state->support.vectors;
    const bc_selection_problem *problem = state->support.problem;
    if (isfinite(state->current.kl)) {
        bc_random random = bc_random_stream(problem->seed, "sparse_vi", iteration);
        bc_laplace_draw(&state->current.laplace, &random, vectors->length, state->thetas);
        bc_status status = bc_vectors_project(vectors, &state->projection, error);
        if (status != BC_ERR_NUMERIC) {
            return status;
        }
    }
    return vectors->projection == problem->projection
               ? BC_OK
               : bc_vectors_project(vectors, problem->projection, error);
}

static bc_status add_best_row(descent *state, bc_error *error) {
    bc_support *support = &state->support;
    size_t known = support->count, place;
    BC_TRY(bc_vectors_units(&support->vectors, support->indices, known, support->units, error));
    for (size_t k = 0; k < known; k++) {
        double norm = support->vectors.norms[support->indices[k]];
        support->amounts[k] = state->weights[k] * (norm / support->vectors.scale);
    }
    bc_support_measure(support, support->amounts);
    BC_TRY(bc_support_pick(support, support->residual, NULL, NULL, 0, &place, error));
    if (support->count > known) {
        state->weights[place] = 0;
    }
    return BC_OK;
}

static bc_status propose(descent *state, bc_error *error) {
    const bc_support *support = &state->support;
    const bc_vectors *vectors = &support->vectors;
    bc_nnls_problem least_squares = {.count = support->count,
                                     .length = vectors->length,
                                     .target = vectors->goal,
                                     .size = support->count,
                                     .max_iterations = 10 * support->count};
    bc_nnls_solution solution = {.weights = state->proposal};
    BC_TRY(bc_nnls_solve(&least_squares, support->units, vectors->data->runtime, &solution, error));
    for (size_t k = 0; k < support->count; k++) {
        state->proposal[k] = bc_vectors_weight(vectors, support->indices[k], state->proposal[k]);
    }
    return BC_OK;
}

/* The gradient is noisy, so the shortest step is taken even if it does not lower the KL. */
static bc_status step_down(descent *state, bc_error *error) {
    bc_support *support = &state->support;
    double before = state->current.kl;
    for (int halvings = 0; halvings <= MOST_HALVINGS; halvings++) {
        double step = ldexp(1, -halvings);
        for (size_t k = 0; k < support->count; k++) {
            state->trial[k] = (1 - step) * state->weights[k] + step * state->proposal[k];
        }
        bc_arena_free(&state->current.arena);
        BC_TRY(fit_weights(state, state->trial, &state->current, error));
        if (state->current.kl <= before) {
            break;
        }
    }
    cblas_dcopy(support->count, state->trial, 1, state->weights, 1);
    for (size_t k = support->count; k-- > 0;) {
        if (state->weights[k] == 0) {
            bc_support_remove(support, k);
            state->weights[k] = state->weights[support->count];
        }
    }
    return BC_OK;
}

static void keep_if_best(descent *state) {
    const bc_support *support = &state->support;
    if (state->current.kl <= state->best_kl) {
        state->best_kl = state->current.kl;
        state->best_count = support->count;
        for (size_t k = 0; k < support->count; k++) {
            state->best_indices[k] = support->indices[k];
            state->best_weights[k] = state->weights[k];
        }
    }
}

static bc_status descend(descent *state, size_t *iterations, bc_error *error) {
    bc_support *support = &state->support;
    double mark = INFINITY;
    size_t last_gain = 0, most_rows = 0;
    /* With no rows, the coreset's posterior is the prior. */
    BC_TRY(fit_weights(state, state->weights, &state->current, error));
    for (*iterations = 0; *iterations < support->problem->max_iterations &&
                          *iterations - last_gain < PATIENCE && state->best_kl > NIL_KL;) {
        BC_TRY(bc_support_checkpoint(support, *iterations, error));
        BC_TRY(redraw(state, (*iterations)++, error));
        BC_TRY(add_best_row(state, error));
        BC_TRY(propose(state, error));
        BC_TRY(step_down(state, error));
        keep_if_best(state);
        if (state->best_kl < (1 - LEAST_GAIN) * mark || support->count > most_rows) {
            mark = state->best_kl;
            most_rows = bc_max(most_rows, support->count);
            last_gain = *iterations;
        }
    }
    return BC_OK;
}

static bc_status sparse_vi_select(const bc_selection_problem *problem, bc_arena *arena,
                                  bc_selection *selection, bc_error *error) {
    BC_SCRATCH(scratch);
    const bc_data *data = problem->data;
    size_t size = problem->size, length = problem->projection->length;
    size_t entries = length * data->model->dimension;
    descent state = {.full = problem->posterior,
                     .projection = *problem->projection,
                     .thetas = BC_NEW(&scratch, double, entries),
                     .weights = BC_NEW(&scratch, double, size),
                     .proposal = BC_NEW(&scratch, double, size),
                     .trial = BC_NEW(&scratch, double, size),
                     .best_indices = BC_NEW(&scratch, size_t, size),
                     .best_weights = BC_NEW(&scratch, double, size),
                     .best_kl = INFINITY};
    BC_TRY(bc_arena_status(&scratch, error));
    state.projection.thetas = state.thetas;
    bc_laplace own;
    if (problem->share < 1 && data->rows) {
        BC_TRY(fit_rows(problem, *data->rows, data->rows->weights, &scratch, &own, error));
        state.full = own.proper ? &own : state.full;
    }
    bc_support *support = &state.support;
    size_t reserved = own_bytes(data->model, bc_data_count(data), size, length), iterations;
    BC_TRY(bc_support_open(problem, size, reserved, &scratch, support, error));

    bc_status status = descend(&state, &iterations, error);
    bc_arena_free(&state.current.arena);
    BC_TRY(status);
    support->count = state.best_count;
    support->amounts = state.best_weights;
    double distance = state.best_kl > NIL_KL ? INFINITY : 0;
    selection->stop_reason = bc_support_stop_reason(support, distance, iterations);
    selection->iterations = iterations;
    return bc_support_rows(&support->vectors, state.best_indices, state.best_weights,
                           state.best_count, arena, &selection->rows, error);
}

const bc_selector bc_sparse_vi_selector = {.name = "sparse_vi",
                                           .needs_parameters = true,
                                           .select = sparse_vi_select,
                                           .memory = sparse_vi_memory};
