/* Accelerated iterative hard thresholding (Zhang, Khanna, Kyrillidis and Koyejo 2021, their second
 * algorithm). From a point z ahead of the weights w: take a gradient step, keep the `size` greatest
 * amounts above 0, take a debiasing step among those, and put z ahead again by momentum. Every step
 * length comes from an exact line search. It runs on unit vectors, so that a row's place in the
 * threshold does not depend on its scale. */
#include "core/select/rank.h"
#include "core/select/support.h"

#include <cblas.h>
#include <math.h>
#include <string.h>

/* The support holds the rows of w and of the w before it, and the candidates: `size` of each at
 * most. Its amounts are w. */
enum { ROWS_PER_SIZE = 3 };
/* It has converged when the distance has not fallen by this share in so many iterations. */
enum { PATIENCE = 50 };
static const double LEAST_GAIN = 0.01;

typedef struct {
    bc_support support;
    double *ahead, *previous, *gradient; /* z, the w before, and u · residual, by place */
    bc_ranked *ranks;
    size_t *best_indices, best_count; /* momentum may overshoot, so the best w is kept */
    double *best_amounts, best_distance;
} descent;

static size_t own_bytes(size_t size) {
    return size * (ROWS_PER_SIZE * (3 * sizeof(double) + sizeof(bc_ranked)) + 2 * sizeof(double));
}

static void iht_memory(const bc_model *model, int64_t rows, size_t size, size_t length,
                       size_t *least, size_t *wanted) {
    bc_support_memory(model, rows, ROWS_PER_SIZE * size, length, least, wanted);
    *least += own_bytes(size);
    *wanted += own_bytes(size);
}

/* The multiple of `direction`, by place, that leaves the shortest residual. */
static double line_search(bc_support *support, const double *direction) {
    size_t length = support->vectors.length;
    bc_support_combine(support, direction, support->sum);
    double squares = cblas_ddot(length, support->sum, 1, support->sum, 1);
    return squares > 0 ? cblas_ddot(length, support->sum, 1, support->residual, 1) / squares : 0;
}

/* Ranks the `size` greatest products above 0, or as many as there are, and gives their number. */
static size_t rank_products(const bc_vectors *vectors, size_t size, bc_ranked *ranks) {
    size_t count = 0;
    double floor = 0;
    for (size_t i = 0; i < vectors->rows.count; i++) {
        if (vectors->products[i] > floor) {
            ranks[count++] = (bc_ranked){vectors->products[i], i};
        }
        if (count == ROWS_PER_SIZE * size) {
            bc_rank_split(ranks, count, size);
            count = size;
            floor = INFINITY;
            for (size_t k = 0; k < size; k++) {
                floor = fmin(floor, ranks[k].key);
            }
        }
    }
    bc_rank_split(ranks, count, size);
    return bc_min(count, size);
}

/* Adds the steepest rows outside the support: no other row can pass the threshold. */
static bc_status add_candidates(descent *state, bc_error *error) {
    bc_support *support = &state->support;
    bc_vectors *vectors = &support->vectors;
    BC_TRY(bc_vectors_multiply(vectors, support->residual, error));
    size_t first = support->count;
    for (size_t k = 0; k < first; k++) {
        vectors->products[support->indices[k]] = 0;
    }
    size_t count = rank_products(vectors, support->problem->size, state->ranks);
    for (size_t k = first; k < first + count; k++) {
        support->indices[k] = state->ranks[k - first].index;
        support->amounts[k] = state->ahead[k] = 0;
    }
    support->count += count;
    return bc_vectors_units(vectors, support->indices + first, count,
                            support->units + first * vectors->length, error);
}

/* w = the nearest point to z + step · gradient with at most `size` amounts, none below 0. */
static void step_and_threshold(descent *state) {
    bc_support *support = &state->support;
    bc_support_multiply(support, support->residual, state->gradient);
    double step = line_search(support, state->gradient);
    for (size_t k = 0; k < support->count; k++) {
        state->ranks[k] = (bc_ranked){state->ahead[k] + step * state->gradient[k], k};
        state->previous[k] = support->amounts[k];
        support->amounts[k] = 0;
    }
    size_t size = bc_min(support->problem->size, support->count);
    bc_rank_split(state->ranks, support->count, size);
    for (size_t k = 0; k < size; k++) {
        support->amounts[state->ranks[k].index] = fmax(0, state->ranks[k].key);
    }
    for (size_t k = support->count; k-- > 0;) {
        if (support->amounts[k] == 0 && state->previous[k] == 0) {
            bc_support_remove(support, k);
            state->previous[k] = state->previous[support->count];
        }
    }
}

static void debias(descent *state) {
    bc_support *support = &state->support;
    bc_support_measure(support, support->amounts);
    bc_support_multiply(support, support->residual, state->gradient);
    for (size_t k = 0; k < support->count; k++) {
        state->gradient[k] *= support->amounts[k] > 0;
    }
    double step = line_search(support, state->gradient);
    for (size_t k = 0; k < support->count; k++) {
        support->amounts[k] = fmax(0, support->amounts[k] + step * state->gradient[k]);
    }
}

/* z = w + τ (w - the w before). The residual must be that of w, and becomes that of z. */
static void look_ahead(descent *state) {
    bc_support *support = &state->support;
    for (size_t k = 0; k < support->count; k++) {
        state->ahead[k] = support->amounts[k] - state->previous[k];
    }
    double momentum = line_search(support, state->ahead);
    for (size_t k = 0; k < support->count; k++) {
        state->ahead[k] = support->amounts[k] + momentum * state->ahead[k];
    }
    cblas_daxpy(support->vectors.length, -momentum, support->sum, 1, support->residual, 1);
}

static void keep_if_best(descent *state, double distance) {
    const bc_support *support = &state->support;
    if (distance < state->best_distance) {
        state->best_distance = distance;
        state->best_count = 0;
        for (size_t k = 0; k < support->count; k++) {
            if (support->amounts[k] > 0) {
                state->best_indices[state->best_count] = support->indices[k];
                state->best_amounts[state->best_count++] = support->amounts[k];
            }
        }
    }
}

static bc_status iht_select(const bc_selection_problem *problem, bc_arena *arena,
                            bc_selection *selection, bc_error *error) {
    BC_SCRATCH(scratch);
    size_t size = problem->size, capacity = ROWS_PER_SIZE * size;
    descent state = {.ahead = BC_NEW(&scratch, double, capacity),
                     .previous = BC_NEW(&scratch, double, capacity),
                     .gradient = BC_NEW(&scratch, double, capacity),
                     .ranks = BC_NEW(&scratch, bc_ranked, capacity),
                     .best_indices = BC_NEW(&scratch, size_t, size),
                     .best_amounts = BC_NEW(&scratch, double, size)};
    BC_TRY(bc_arena_status(&scratch, error));
    bc_support *support = &state.support;
    BC_TRY(bc_support_open(problem, capacity, own_bytes(size), &scratch, support, error));

    size_t iterations = 0, last_gain = 0;
    double mark = state.best_distance = bc_support_measure(support, support->amounts);
    while (state.best_distance > support->vectors.tolerance &&
           iterations < problem->max_iterations && iterations - last_gain < PATIENCE) {
        BC_TRY(bc_support_checkpoint(support, iterations++, error));
        BC_TRY(add_candidates(&state, error));
        step_and_threshold(&state);
        debias(&state);
        keep_if_best(&state, bc_support_measure(support, support->amounts));
        look_ahead(&state);
        if (state.best_distance < (1 - LEAST_GAIN) * mark) {
            mark = state.best_distance;
            last_gain = iterations;
        }
    }
    support->count = state.best_count;
    support->indices = state.best_indices;
    support->amounts = state.best_amounts;
    BC_TRY(bc_support_finish(support, state.best_distance, iterations, arena, selection, error));
    /* It is always near its size, so running out of iterations is the better explanation. */
    if (iterations == problem->max_iterations && selection->stop_reason == BC_STOP_SIZE) {
        selection->stop_reason = BC_STOP_MAX_ITERATIONS;
    }
    return BC_OK;
}

const bc_selector bc_iht_selector = {.name = "iht", .select = iht_select, .memory = iht_memory};
