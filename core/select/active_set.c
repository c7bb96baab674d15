/* A vector enters by how much it would lower the residual, (v · r)² / ‖v⊥‖², where v⊥ is its part
 * outside the span of the active ones. Those scores are kept exact for a short list at each step,
 * and for all vectors once a round, when the round's directions make one matrix product. */
#include "core/select/active_set.h"

#include "core/base/products.h"
#include "core/select/updated_qr.h"

#include <cblas.h>
#include <math.h>
#include <string.h>

enum { SHORT_LIST = 96, ROUND_DIRECTIONS = 31, SWEEP_ROWS = 256, PRODUCT_ROWS = 16 };

typedef struct {
    double norm2;   /* ‖v‖² */
    double outside; /* ‖v⊥‖² */
    double along;   /* v · residual */
    bool active, barred;
} candidate;

typedef struct {
    const bc_nnls_problem *problem;
    const double *vectors;
    const bc_runtime *runtime;
    bc_qr qr;
    candidate *candidates;
    size_t *members;         /* the active vectors, in the factorisation's order */
    double *weights, *trial; /* theirs */
    /* Directions that joined (-1) or left (+1) the span since the last sweep, then the residual. */
    double *directions, signs[ROUND_DIRECTIONS];
    size_t pending;
    size_t listed, list[SHORT_LIST];
    candidate list_state[SHORT_LIST];
    double *list_vectors;
    size_t iterations;
} solver;

static double gain(const candidate *c) {
    if (c->active || c->barred || !(c->along > 0)) {
        return 0;
    }
    /* `outside` is a difference of squares, and so has no digits below this share. */
    return c->along * c->along / (fmax(c->outside, 0) + 1e-13 * c->norm2);
}

static const double *vector_at(const solver *s, size_t index) {
    return s->vectors + index * s->problem->length;
}

static bc_status sweep_rows(void *context, size_t index, bc_error *error) {
    (void)error;
    solver *s = context;
    size_t first = index * SWEEP_ROWS, count = bc_min(SWEEP_ROWS, s->problem->count - first);
    size_t length = s->problem->length, columns = s->pending + 1;
    double products[SWEEP_ROWS * (ROUND_DIRECTIONS + 1)];
    memset(products, 0, count * columns * sizeof *products);
    /* OpenBLAS would copy the operands of a larger product. */
    for (size_t i = 0; i < count; i += PRODUCT_ROWS) {
        bc_add_dots((bc_columns){vector_at(s, first + i), bc_min(PRODUCT_ROWS, count - i), length},
                    (bc_columns){s->directions, columns, length}, length, products + i * columns,
                    columns);
    }
    for (size_t i = 0; i < count; i++) {
        candidate *c = &s->candidates[first + i];
        const double *own = products + i * columns;
        for (size_t k = 0; k < s->pending; k++) {
            c->outside += s->signs[k] * own[k] * own[k];
        }
        c->along = own[s->pending];
    }
    return BC_OK;
}

static bc_status sweep(solver *s, bc_error *error) {
    size_t length = s->problem->length, slices = (s->problem->count + SWEEP_ROWS - 1) / SWEEP_ROWS;
    memcpy(s->directions + s->pending * length, s->qr.residual, length * sizeof(double));
    BC_TRY(bc_for_each(s->runtime, slices, sweep_rows, s, error));
    s->pending = 0;
    return BC_OK;
}

/* Notes that `direction` joined or left the span. The residual moved along it by `moved`. */
static bc_status note_direction(solver *s, const double *direction, double sign, double moved,
                                bc_error *error) {
    size_t length = s->problem->length;
    if (s->pending == ROUND_DIRECTIONS) {
        BC_TRY(sweep(s, error));
    }
    memcpy(s->directions + s->pending * length, direction, length * sizeof(double));
    s->signs[s->pending++] = sign;
    double products[SHORT_LIST] = {0};
    cblas_dgemv(CblasRowMajor, CblasNoTrans, (int)s->listed, (int)length, 1, s->list_vectors,
                (int)length, direction, 1, 0, products, 1);
    for (size_t i = 0; i < s->listed; i++) {
        s->list_state[i].outside += sign * products[i] * products[i];
        s->list_state[i].along += moved * products[i];
    }
    return bc_checkpoint(s->runtime, error);
}

static bc_status accept(solver *s, size_t index, double weight, bc_error *error) {
    size_t position = s->qr.count;
    s->members[position] = index;
    s->weights[position] = weight;
    s->candidates[index].active = true;
    return note_direction(s, bc_qr_accept(&s->qr), -1, -s->qr.projected[position], error);
}

static bc_status drop(solver *s, size_t position, bc_error *error) {
    s->candidates[s->members[position]].active = false;
    const double *freed = bc_qr_remove(&s->qr, position);
    size_t later = s->qr.count - position;
    memmove(s->members + position, s->members + position + 1, later * sizeof *s->members);
    memmove(s->weights + position, s->weights + position + 1, later * sizeof *s->weights);
    return note_direction(s, freed, 1, s->qr.projected[s->qr.count], error);
}

size_t bc_nnls_advance(double *weights, const double *trial, size_t count) {
    size_t blocking = count;
    double share = 2;
    for (size_t k = 0; k < count; k++) {
        double reach = weights[k] > 0 ? weights[k] / (weights[k] - trial[k]) : 0;
        if (!(trial[k] > 0) && !(reach >= share)) {
            share = reach;
            blocking = k;
        }
    }
    for (size_t k = 0; k < count; k++) {
        weights[k] =
            blocking == count ? trial[k] : fmax(weights[k] + share * (trial[k] - weights[k]), 0);
    }
    return blocking;
}

/* Moves the weights toward the least-squares solution, and drops each that reaches 0 on the way. */
static bc_status settle(solver *s, bc_error *error) {
    for (;;) {
        bc_qr_solve(&s->qr, s->trial);
        size_t blocking = bc_nnls_advance(s->weights, s->trial, s->qr.count);
        if (blocking == s->qr.count) {
            return BC_OK;
        }
        BC_TRY(drop(s, blocking, error));
    }
}

/* The vectors with the highest gains above `least`, best first. */
static void draw_up_list(solver *s, double least) {
    double gains[SHORT_LIST];
    s->listed = 0;
    for (size_t i = 0; i < s->problem->count; i++) {
        double own = gain(&s->candidates[i]);
        if (!(own > (s->listed == SHORT_LIST ? gains[SHORT_LIST - 1] : least))) {
            continue;
        }
        s->listed = bc_min(s->listed + 1, SHORT_LIST);
        size_t at = s->listed - 1;
        for (; at > 0 && gains[at - 1] < own; at--) {
            gains[at] = gains[at - 1];
            s->list[at] = s->list[at - 1];
        }
        gains[at] = own;
        s->list[at] = i;
    }
    size_t length = s->problem->length;
    for (size_t i = 0; i < s->listed; i++) {
        s->list_state[i] = s->candidates[s->list[i]];
        memcpy(s->list_vectors + i * length, vector_at(s, s->list[i]), length * sizeof(double));
    }
}

static bool has_stopped(const solver *s, double rounding, bc_stop_reason *reason) {
    double residual = sqrt(cblas_ddot((int)s->qr.length, s->qr.residual, 1, s->qr.residual, 1));
    if (!(residual > rounding) || s->qr.count == s->qr.length) {
        *reason = BC_STOP_CONVERGED;
    } else if (residual <= s->problem->enough &&
               s->qr.count >= bc_min(bc_max(s->problem->least_size, 1), s->qr.capacity)) {
        *reason = BC_STOP_TARGET_KL;
    } else if (s->qr.count == s->qr.capacity) {
        *reason = s->qr.count == s->problem->size ? BC_STOP_SIZE : BC_STOP_CONVERGED;
    } else if (s->iterations >= s->problem->max_iterations) {
        *reason = BC_STOP_MAX_ITERATIONS;
    } else {
        return false;
    }
    return true;
}

/* Takes from the short list while it still offers a fair share of what its best first did. */
static bc_status run_round(solver *s, double rounding, bc_error *error) {
    double residual2 = cblas_ddot((int)s->qr.length, s->qr.residual, 1, s->qr.residual, 1);
    double worthwhile = 0.05 * gain(&s->list_state[0]) / residual2;
    bc_stop_reason reason;
    while (s->pending + 4 < ROUND_DIRECTIONS && !has_stopped(s, rounding, &reason)) {
        size_t best = 0;
        for (size_t i = 1; i < s->listed; i++) {
            best = gain(&s->list_state[i]) > gain(&s->list_state[best]) ? i : best;
        }
        residual2 = cblas_ddot((int)s->qr.length, s->qr.residual, 1, s->qr.residual, 1);
        if (!(gain(&s->list_state[best]) > worthwhile * residual2)) {
            break;
        }
        size_t index = s->list[best];
        s->list_state[best].active = true;
        if (bc_qr_try(&s->qr, vector_at(s, index)) > 0) {
            s->iterations++;
            BC_TRY(accept(s, index, 0, error));
            BC_TRY(settle(s, error));
        } else {
            s->candidates[index].barred = true;
        }
    }
    return BC_OK;
}

static bc_status start(solver *s, bc_error *error) {
    const bc_nnls_problem *problem = s->problem;
    for (size_t i = 0; i < problem->count; i++) {
        double norm2 = cblas_ddot((int)problem->length, vector_at(s, i), 1, vector_at(s, i), 1);
        bool usable = isfinite(norm2) && sqrt(norm2) > problem->least_norm;
        s->candidates[i] = (candidate){.norm2 = norm2, .outside = norm2, .barred = !usable};
    }
    for (size_t i = 0; problem->start && i < problem->count; i++) {
        if (problem->start[i] > 0 && !s->candidates[i].barred && s->qr.count < s->qr.capacity &&
            !isnan(bc_qr_try(&s->qr, vector_at(s, i)))) {
            BC_TRY(accept(s, i, problem->start[i], error));
        }
    }
    return settle(s, error);
}

size_t bc_nnls_capacity(size_t count, size_t length, size_t size) {
    return bc_max(bc_min(bc_min(size, count), length), 1);
}

size_t bc_nnls_memory(size_t count, size_t length, size_t size) {
    size_t capacity = bc_nnls_capacity(count, length, size);
    size_t values = (capacity + SHORT_LIST + ROUND_DIRECTIONS + 2) * length + capacity * capacity;
    return values * sizeof(double) + count * sizeof(candidate);
}

bc_status bc_nnls_solve(const bc_nnls_problem *problem, const double *vectors,
                        const bc_runtime *runtime, bc_nnls_solution *solution, bc_error *error) {
    size_t length = problem->length,
           capacity = bc_nnls_capacity(problem->count, length, problem->size);
    BC_SCRATCH(scratch);
    solver s = {.problem = problem,
                .vectors = vectors,
                .runtime = runtime,
                .qr = bc_qr_new(&scratch, problem->target, length, capacity),
                .candidates = BC_NEW(&scratch, candidate, problem->count),
                .members = BC_NEW(&scratch, size_t, capacity),
                .weights = BC_NEW(&scratch, double, capacity),
                .trial = BC_NEW(&scratch, double, capacity),
                .directions = BC_RESERVE(&scratch, double, (ROUND_DIRECTIONS + 1) * length),
                .list_vectors = BC_RESERVE(&scratch, double, SHORT_LIST *length)};
    BC_TRY(bc_arena_status(&scratch, error));
    double rounding = 1e-8 * bc_qr_refresh(&s.qr);
    BC_TRY(start(&s, error));
    for (;;) {
        solution->residual = bc_qr_refresh(&s.qr);
        if (has_stopped(&s, rounding, &solution->stop_reason)) {
            break;
        }
        BC_TRY(sweep(&s, error));
        draw_up_list(&s, 1e-9 * solution->residual * solution->residual);
        if (s.listed == 0) {
            solution->stop_reason = BC_STOP_CONVERGED;
            break;
        }
        BC_TRY(run_round(&s, rounding, error));
    }
    memset(solution->weights, 0, problem->count * sizeof *solution->weights);
    for (size_t k = 0; k < s.qr.count; k++) {
        /* An exact fit leaves the vectors that it does not need a weight of rounding error. */
        bool needed = s.weights[k] * sqrt(s.candidates[s.members[k]].norm2) > 1e-4 * rounding;
        solution->weights[s.members[k]] = needed ? s.weights[k] : 0;
    }
    solution->iterations = s.iterations;
    return BC_OK;
}
