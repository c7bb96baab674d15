/* A round prices every vector by its gain (v · r)² / ‖v⊥‖², as active_set.c does, but estimates
 * ‖v⊥‖² from a few random vectors outside the span. The best make a short list. Exact gains then
 * pick from that, by a pivoted Cholesky factorisation of its part outside the span. */
#include "core/select/block_set.h"

#include "core/base/products.h"
#include "core/base/random.h"
#include "core/select/normal_equations.h"
#include "core/select/rank.h"

#include <cblas.h>
#include <math.h>
#include <string.h>

enum { LISTED = 256, MOST_TAKEN = 192, PROBES = 15, DIRECTIONS = PROBES + 1 };
enum { SWEEP_ROWS = 256, PRODUCT_ROWS = 16, PIECE = 1024 };

/* Below this share of a square, a difference of squares has too few digits. */
static const double negligible = 1e-9;

typedef struct {
    const bc_nnls_problem *problem;
    const bc_runtime *runtime;
    bc_normal_equations equations;
    size_t *members;         /* the active vectors, in the factor's order */
    double *weights, *trial; /* theirs */
    double *squares;         /* ‖v‖², or 0 for a vector that is active or left out */
    double *directions;      /* the residual, then the probes */
    double residual2;
    bc_random random;
    bc_ranked *ranked;
    size_t iterations;

    /* The short list is the first `listed` of `ranked`. */
    size_t listed;
    double *list_vectors;
    double *coordinates; /* [capacity × listed], in the basis of the span */
    double *gram;        /* [listed²], of the parts outside the span when the round began */
    double outside[LISTED], along[LISTED];
} solver;

static const double *vector_at(const solver *s, size_t index) {
    return s->problem->vectors + index * s->problem->length;
}

static double square_of(const solver *s, const double *vector) {
    return cblas_ddot((int)s->problem->length, vector, 1, vector, 1);
}

static void refresh_residual(solver *s) {
    memcpy(s->directions, s->problem->target, s->problem->length * sizeof(double));
    bc_normal_subtract(&s->equations, s->weights, 1, s->directions);
    s->residual2 = square_of(s, s->directions);
}

static void draw_probes(solver *s) {
    size_t length = s->problem->length;
    double *probes = s->directions + length;
    uint64_t bits = 0;
    for (size_t k = 0; k < PROBES * length; k++) {
        bits = k % 64 == 0 ? bc_random_bits(&s->random) : bits >> 1;
        probes[k] = bits & 1 ? 1 : -1;
    }
    bc_normal_coordinates(&s->equations, probes, PROBES, s->coordinates);
    bc_normal_solve(&s->equations, s->coordinates, PROBES);
    bc_normal_subtract(&s->equations, s->coordinates, PROBES, probes);
}

static bc_status price_rows(void *context, size_t index, bc_error *error) {
    solver *s = context;
    size_t length = s->problem->length, first = index * SWEEP_ROWS;
    size_t count = bc_min(SWEEP_ROWS, s->problem->count - first);
    double products[SWEEP_ROWS * DIRECTIONS] = {0};
    /* In pieces that keep the directions in the cache, and that OpenBLAS does not copy. */
    for (size_t at = 0; at < length; at += PIECE) {
        for (size_t i = 0; i < count; i += PRODUCT_ROWS) {
            bc_columns vectors = {vector_at(s, first + i) + at, bc_min(PRODUCT_ROWS, count - i),
                                  length};
            bc_add_dots(vectors, (bc_columns){s->directions + at, DIRECTIONS, length},
                        bc_min(PIECE, length - at), products + i * DIRECTIONS, DIRECTIONS);
        }
    }
    for (size_t i = 0; i < count; i++) {
        const double *own = products + i * DIRECTIONS;
        double square = s->squares[first + i];
        double outside = cblas_ddot(PROBES, own + 1, 1, own + 1, 1) / PROBES;
        bool useful = square > 0 && own[0] > 0 && outside > negligible * square;
        s->ranked[first + i] = (bc_ranked){useful ? own[0] * own[0] / outside : 0, first + i};
    }
    return bc_checkpoint(s->runtime, error);
}

static bc_status draw_up_list(solver *s, bc_error *error) {
    size_t count = s->problem->count, most = bc_min(LISTED, count);
    draw_probes(s);
    BC_TRY(bc_for_each(s->runtime, (count + SWEEP_ROWS - 1) / SWEEP_ROWS, price_rows, s, error));
    bc_rank_split(s->ranked, count, most);
    s->listed = 0;
    for (size_t i = 0; i < most; i++) {
        s->ranked[s->listed] = s->ranked[i];
        s->listed += s->ranked[i].key > 0;
    }
    return BC_OK;
}

/* `along` is each listed vector's product with the least-squares residual. */
static void measure_list(solver *s) {
    int n = (int)s->listed, length = (int)s->problem->length, k = (int)s->equations.count;
    for (size_t i = 0; i < s->listed; i++) {
        memcpy(s->list_vectors + i * s->problem->length, vector_at(s, s->ranked[i].index),
               s->problem->length * sizeof(double));
    }
    bc_normal_coordinates(&s->equations, s->list_vectors, s->listed, s->coordinates);
    cblas_dsyrk(CblasRowMajor, CblasLower, CblasNoTrans, n, length, 1, s->list_vectors, length, 0,
                s->gram, n);
    cblas_dsyrk(CblasRowMajor, CblasLower, CblasTrans, n, k, -1, s->coordinates, n, 1, s->gram, n);
    cblas_dcopy(n, s->gram, n + 1, s->outside, 1);
    cblas_dgemv(CblasRowMajor, CblasNoTrans, n, length, 1, s->list_vectors, length,
                s->problem->target, 1, 0, s->along, 1);
    cblas_dgemv(CblasRowMajor, CblasTrans, k, n, -1, s->coordinates, n, s->equations.projected, 1,
                1, s->along, 1);
}

static bool is_independent(const solver *s, size_t i) {
    double square = s->squares[s->ranked[i].index];
    return square > 0 && s->outside[i] > negligible * square;
}

/* One step of the Cholesky factorisation. The span had `first` vectors when the round began. */
static void accept(solver *s, size_t pivot, size_t first, double weight) {
    size_t n = s->listed, k = s->equations.count, index = s->ranked[pivot].index;
    double *row = s->coordinates + k * n, *earlier = s->coordinates + first * n;
    for (size_t i = 0; i < n; i++) {
        row[i] = s->gram[bc_max(i, pivot) * n + bc_min(i, pivot)];
    }
    cblas_dgemv(CblasRowMajor, CblasTrans, (int)(k - first), (int)n, -1, earlier, (int)n,
                earlier + pivot, (int)n, 1, row, 1);
    double norm = sqrt(s->outside[pivot]), projected = s->along[pivot] / norm;
    for (size_t i = 0; i < n; i++) {
        row[i] /= norm;
        s->outside[i] -= row[i] * row[i];
        s->along[i] -= row[i] * projected;
    }
    bc_normal_append(&s->equations, vector_at(s, index), s->coordinates + pivot, n, projected);
    s->members[k] = index;
    s->weights[k] = weight;
    s->squares[index] = 0;
    s->residual2 -= projected * projected;
}

/* As in active_set.c: toward the least-squares solution, dropping each weight that reaches 0. */
static bc_status settle(solver *s, bc_error *error) {
    for (;;) {
        BC_TRY(bc_checkpoint(s->runtime, error));
        size_t count = s->equations.count;
        memcpy(s->trial, s->equations.projected, count * sizeof *s->trial);
        bc_normal_solve(&s->equations, s->trial, 1);
        size_t blocking = bc_nnls_advance(s->weights, s->trial, count);
        if (blocking == count) {
            refresh_residual(s);
            return BC_OK;
        }
        s->squares[s->members[blocking]] = square_of(s, vector_at(s, s->members[blocking]));
        bc_normal_remove(&s->equations, blocking);
        size_t later = count - 1 - blocking;
        memmove(s->members + blocking, s->members + blocking + 1, later * sizeof *s->members);
        memmove(s->weights + blocking, s->weights + blocking + 1, later * sizeof *s->weights);
    }
}

static bool has_stopped(const solver *s, bc_stop_reason *reason) {
    const bc_nnls_problem *problem = s->problem;
    size_t count = s->equations.count, capacity = s->equations.capacity;
    if (s->residual2 <= problem->enough * problem->enough && problem->enough > 0 &&
        count >= bc_min(bc_max(problem->least_size, 1), capacity)) {
        *reason = BC_STOP_TARGET_KL;
    } else if (count == capacity) {
        *reason = count == problem->size ? BC_STOP_SIZE : BC_STOP_CONVERGED;
    } else if (s->iterations >= problem->max_iterations) {
        *reason = BC_STOP_MAX_ITERATIONS;
    } else {
        return false;
    }
    return true;
}

/* Takes from the short list while it offers a fair share of what its best first did. */
static void take_from_list(solver *s) {
    size_t first = s->equations.count;
    double worthwhile = 0;
    bc_stop_reason reason;
    while (!has_stopped(s, &reason) && s->equations.count < first + MOST_TAKEN) {
        size_t best = s->listed;
        double most = worthwhile * s->residual2;
        for (size_t i = 0; i < s->listed; i++) {
            double gain = s->along[i] * s->along[i] / s->outside[i];
            if (s->along[i] > 0 && gain > most && is_independent(s, i)) {
                most = gain;
                best = i;
            }
        }
        if (best == s->listed) {
            return;
        }
        worthwhile = worthwhile > 0 ? worthwhile : 0.02 * most / s->residual2;
        s->iterations++;
        accept(s, best, first, 0);
    }
}

static bc_status start(solver *s, bc_error *error) {
    const bc_nnls_problem *problem = s->problem;
    for (size_t i = 0; i < problem->count; i++) {
        double square = square_of(s, vector_at(s, i));
        s->squares[i] = isfinite(square) && sqrt(square) > problem->least_norm ? square : 0;
    }
    for (size_t next = 0; problem->start && next < problem->count;) {
        BC_TRY(bc_checkpoint(s->runtime, error));
        for (s->listed = 0; s->listed < LISTED && next < problem->count; next++) {
            s->ranked[s->listed].index = next;
            s->listed += problem->start[next] > 0 && s->squares[next] > 0;
        }
        if (s->listed > 0) {
            measure_list(s);
        }
        for (size_t i = 0, first = s->equations.count; i < s->listed; i++) {
            if (is_independent(s, i) && s->equations.count < s->equations.capacity) {
                accept(s, i, first, problem->start[s->ranked[i].index]);
            }
        }
    }
    return settle(s, error);
}

size_t bc_block_nnls_memory(size_t count, size_t length, size_t size) {
    size_t capacity = bc_nnls_capacity(count, length, size);
    size_t values =
        (capacity + LISTED + DIRECTIONS) * length + (capacity + LISTED) * (capacity + LISTED);
    return values * sizeof(double) + count * (sizeof(double) + sizeof(bc_ranked));
}

bc_status bc_block_nnls_solve(const bc_nnls_problem *problem, const bc_runtime *runtime,
                              bc_nnls_solution *solution, bc_error *error) {
    size_t length = problem->length;
    size_t capacity = bc_nnls_capacity(problem->count, length, problem->size);
    BC_SCRATCH(scratch);
    solver s = {.problem = problem,
                .runtime = runtime,
                .equations = bc_normal_equations_new(&scratch, length, capacity, LISTED),
                .members = BC_NEW(&scratch, size_t, capacity),
                .weights = BC_NEW(&scratch, double, capacity),
                .trial = BC_NEW(&scratch, double, capacity),
                .squares = BC_NEW(&scratch, double, problem->count),
                .directions = BC_RESERVE(&scratch, double, (DIRECTIONS * length)),
                .random = bc_random_stream(0, "probes", 0),
                .ranked = BC_NEW(&scratch, bc_ranked, problem->count),
                .list_vectors = BC_RESERVE(&scratch, double, (LISTED * length)),
                .coordinates = BC_RESERVE(&scratch, double, (LISTED * capacity)),
                .gram = BC_NEW(&scratch, double, ((size_t)LISTED * LISTED))};
    BC_TRY(bc_arena_status(&scratch, error));
    BC_TRY(start(&s, error));
    double rounding = negligible * square_of(&s, problem->target), before = INFINITY;
    solution->stop_reason = BC_STOP_CONVERGED;
    while (!has_stopped(&s, &solution->stop_reason) && s.residual2 > rounding &&
           s.residual2 < (1 - 1e-6) * before) {
        before = s.residual2;
        BC_TRY(draw_up_list(&s, error));
        if (s.listed > 0) {
            measure_list(&s);
            take_from_list(&s);
            BC_TRY(settle(&s, error));
        }
    }
    memset(solution->weights, 0, problem->count * sizeof *solution->weights);
    for (size_t k = 0; k < s.equations.count; k++) {
        solution->weights[s.members[k]] = s.weights[k];
    }
    solution->residual = sqrt(s.residual2);
    solution->iterations = s.iterations;
    return BC_OK;
}
