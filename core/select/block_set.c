/* A round prices every vector by its gain (v · r)² / ‖v⊥‖², as active_set.c does, but estimates
 * ‖v⊥‖² from a few random vectors outside the span. The best make a short list. Exact gains then
 * pick from that, by a pivoted Cholesky factorisation of its part outside the span. The products
 * are in single precision for as long as that has the digits. */
#include "core/select/block_set.h"

#include "core/base/floats.h"
#include "core/base/random.h"
#include "core/select/normal_equations.h"
#include "core/select/rank.h"

#include <cblas.h>
#include <math.h>
#include <string.h>

enum { LISTED = 256, MOST_TAKEN = 192, PROBES = BC_DIRECTIONS - 1, SWEEP_ROWS = 240 };

/* Below this share of a square, a difference of squares has too few digits. */
static const double negligible = 1e-9, negligible_if_rough = 2e-6;
/* Rough equations serve while they have the digits for this share of the short list, and their
 * residual's square is this near the true one. */
static const double least_independent_share = 0.8, most_rough_error = 0.1;

typedef struct {
    const bc_nnls_problem *problem;
    const float *vectors;
    const bc_runtime *runtime;
    bc_normal_equations equations;
    size_t *members;         /* the active vectors, in the factor's order */
    double *weights, *trial; /* theirs */
    double *squares;         /* ‖v‖², or 0 for a vector that is left out */
    bool *active;
    double *directions; /* the residual, then the probes */
    float *prices;      /* those as bc_float_dots takes them, each of length 1 or so */
    double residual2;
    bc_random random;
    bc_ranked *ranked;
    size_t iterations;

    /* The short list is the first `listed` of `ranked`. */
    size_t listed;
    double *list_vectors;
    double *coordinates; /* [capacity × listed], in the basis of the span */
    double *whole_gram;  /* [listed²] */
    double *gram;        /* likewise, of the parts outside the span when it was last measured */
    double toward_target[LISTED];
    double outside[LISTED], along[LISTED];
} solver;

static void load_vector(const solver *s, size_t index, double *vector) {
    bc_to_doubles(s->vectors + index * s->problem->length, s->problem->length, vector);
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
    bc_normal_coordinates(&s->equations, probes, PROBES, s->coordinates, NULL);
    bc_normal_solve(&s->equations, s->coordinates, PROBES);
    bc_normal_subtract(&s->equations, s->coordinates, PROBES, probes);
    for (size_t k = 0; k < BC_DIRECTIONS; k++) {
        double scale = 1 / sqrt(k == 0 ? s->residual2 : (double)length);
        for (size_t at = 0; at < length; at++) {
            s->prices[at * BC_DIRECTIONS + k] = (float)(scale * s->directions[k * length + at]);
        }
    }
}

static bc_status price_rows(void *context, size_t index, bc_error *error) {
    solver *s = context;
    size_t length = s->problem->length, first = index * SWEEP_ROWS;
    size_t count = bc_min(SWEEP_ROWS, s->problem->count - first);
    float products[SWEEP_ROWS * BC_DIRECTIONS];
    bc_float_dots(s->vectors + first * length, count, length, s->prices, products);
    for (size_t i = 0; i < count; i++) {
        double own[BC_DIRECTIONS], square = s->squares[first + i];
        bc_to_doubles(products + i * BC_DIRECTIONS, BC_DIRECTIONS, own);
        double outside = bc_dot(own + 1, own + 1, PROBES) * (double)length / PROBES;
        bool useful =
            !s->active[first + i] && square > 0 && own[0] > 0 && outside > negligible * square;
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

/* The products of the listed vectors with each other, the target and the active ones. */
static void load_list(solver *s) {
    int n = (int)s->listed, length = (int)s->problem->length;
    for (size_t i = 0; i < s->listed; i++) {
        load_vector(s, s->ranked[i].index, s->list_vectors + i * s->problem->length);
    }
    bc_normal_coordinates(&s->equations, s->list_vectors, s->listed, s->coordinates, s->whole_gram);
    cblas_dgemv(CblasRowMajor, CblasNoTrans, n, length, 1, s->list_vectors, length,
                s->problem->target, 1, 0, s->toward_target, 1);
}

/* `along` is each listed vector's product with the least-squares residual. */
static void measure_list(solver *s) {
    int n = (int)s->listed, k = (int)s->equations.count;
    memcpy(s->gram, s->whole_gram, s->listed * s->listed * sizeof *s->gram);
    cblas_dsyrk(CblasRowMajor, CblasLower, CblasTrans, n, k, -1, s->coordinates, n, 1, s->gram, n);
    cblas_dcopy(n, s->gram, n + 1, s->outside, 1);
    memcpy(s->along, s->toward_target, sizeof s->along);
    cblas_dgemv(CblasRowMajor, CblasTrans, k, n, -1, s->coordinates, n, s->equations.projected, 1,
                1, s->along, 1);
}

static bool is_independent(const solver *s, size_t i) {
    size_t index = s->ranked[i].index;
    double least = s->equations.rough ? negligible_if_rough : negligible;
    return !s->active[index] && s->outside[i] > least * s->squares[index];
}

/* One step of the Cholesky factorisation. The span had `first` vectors when the list was measured.
 */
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
    bc_normal_append(&s->equations, s->list_vectors + pivot * s->problem->length,
                     s->coordinates + pivot, n, projected);
    s->members[k] = index;
    s->weights[k] = weight;
    s->active[index] = true;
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
        s->active[s->members[blocking]] = false;
        bc_normal_remove(&s->equations, blocking, s->coordinates, s->listed);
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

/* Takes from the short list while it offers a fair share of what its best first did, which is
 * `*worthwhile` of the residual's square. */
static void take_from_list(solver *s, double *worthwhile) {
    size_t first = s->equations.count;
    bc_stop_reason reason;
    while (!has_stopped(s, &reason) && s->equations.count < first + MOST_TAKEN) {
        size_t best = s->listed;
        double most = *worthwhile * s->residual2;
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
        *worthwhile = *worthwhile > 0 ? *worthwhile : 0.02 * most / s->residual2;
        s->iterations++;
        accept(s, best, first, 0);
    }
}

static bool has_digits_for_list(const solver *s) {
    size_t independent = 0;
    for (size_t i = 0; i < s->listed; i++) {
        independent += is_independent(s, i);
    }
    return (double)independent >= least_independent_share * (double)s->listed;
}

/* Dropped vectors leave the residual or the count just short of a bound that had been met.
 * Measuring the same list again costs far less than another round. */
static bc_status run_round(solver *s, bool *has_digits, bc_error *error) {
    BC_TRY(draw_up_list(s, error));
    if (s->listed == 0) {
        return BC_OK;
    }
    load_list(s);
    measure_list(s);
    *has_digits = !s->equations.rough || has_digits_for_list(s);
    double worthwhile = 0;
    bc_stop_reason reason;
    while (*has_digits) {
        double before = s->residual2;
        take_from_list(s, &worthwhile);
        bool met = has_stopped(s, &reason);
        BC_TRY(settle(s, error));
        if (!met || has_stopped(s, &reason) || !(s->residual2 < before)) {
            break;
        }
        measure_list(s);
    }
    return BC_OK;
}

static void find_squares(solver *s) {
    for (size_t i = 0; i < s->problem->count; i++) {
        load_vector(s, i, s->directions);
        double square = square_of(s, s->directions);
        s->squares[i] = isfinite(square) && sqrt(square) > s->problem->least_norm ? square : 0;
    }
}

/* Makes the vectors with a weight the active ones. `weights` may be NULL. */
static bc_status start(solver *s, const double *weights, bc_error *error) {
    size_t count = s->problem->count;
    s->equations.count = s->listed = 0;
    memset(s->active, 0, count * sizeof *s->active);
    for (size_t next = 0; weights && next < count;) {
        BC_TRY(bc_checkpoint(s->runtime, error));
        for (s->listed = 0; s->listed < LISTED && next < count; next++) {
            s->ranked[s->listed].index = next;
            s->listed += weights[next] > 0 && s->squares[next] > 0;
        }
        if (s->listed > 0) {
            load_list(s);
            measure_list(s);
        }
        for (size_t i = 0, first = s->equations.count; i < s->listed; i++) {
            if (is_independent(s, i) && s->equations.count < s->equations.capacity) {
                accept(s, i, first, weights[s->ranked[i].index]);
            }
        }
    }
    return settle(s, error);
}

/* By the equations, the residual's square is the target's less that of its projection. */
static bool is_accurate(const solver *s) {
    const bc_normal_equations *e = &s->equations;
    double implied =
        square_of(s, s->problem->target) - bc_dot(e->projected, e->projected, e->count);
    return !e->rough || fabs(implied - s->residual2) <= most_rough_error * s->residual2;
}

/* One step of iterative refinement, from the true residual. */
static void refine(solver *s) {
    size_t count = s->equations.count;
    bc_normal_coordinates(&s->equations, s->directions, 1, s->trial, NULL);
    bc_normal_solve(&s->equations, s->trial, 1);
    cblas_daxpy((int)count, 1, s->weights, 1, s->trial, 1);
    bc_nnls_advance(s->weights, s->trial, count);
    refresh_residual(s);
}

/* Goes on from `weights` until a bound is met or the digits run out. */
static bc_status solve_from(solver *s, const double *weights, bc_nnls_solution *solution,
                            bc_error *error) {
    BC_TRY(start(s, weights, error));
    double rounding = negligible * square_of(s, s->problem->target), before = INFINITY;
    solution->stop_reason = BC_STOP_CONVERGED;
    for (bool has_digits = true; has_digits && is_accurate(s) &&
                                 !has_stopped(s, &solution->stop_reason) &&
                                 s->residual2 > rounding && s->residual2 < (1 - 1e-6) * before;) {
        before = s->residual2;
        BC_TRY(run_round(s, &has_digits, error));
    }
    if (s->equations.rough && is_accurate(s)) {
        refine(s);
    }
    memset(solution->weights, 0, s->problem->count * sizeof *solution->weights);
    for (size_t k = 0; k < s->equations.count; k++) {
        solution->weights[s->members[k]] = s->weights[k];
    }
    solution->residual = sqrt(s->residual2);
    solution->iterations = s->iterations;
    return BC_OK;
}

size_t bc_block_nnls_memory(size_t count, size_t length, size_t size) {
    size_t capacity = bc_nnls_capacity(count, length, size);
    size_t values = (LISTED + 2 * (size_t)BC_DIRECTIONS) * length +
                    LISTED * (capacity + 2 * (size_t)LISTED) + 3 * capacity;
    return bc_normal_equations_memory(length, capacity, LISTED) + values * sizeof(double) +
           count * (sizeof(double) + sizeof(bool) + sizeof(bc_ranked));
}

bc_status bc_block_nnls_solve(const bc_nnls_problem *problem, const float *vectors,
                              const bc_runtime *runtime, bc_nnls_solution *solution,
                              bc_error *error) {
    size_t length = problem->length;
    size_t capacity = bc_nnls_capacity(problem->count, length, problem->size);
    BC_SCRATCH(scratch);
    solver s = {.problem = problem,
                .vectors = vectors,
                .runtime = runtime,
                .equations = bc_normal_equations_new(&scratch, length, capacity, LISTED),
                .members = BC_NEW(&scratch, size_t, capacity),
                .weights = BC_NEW(&scratch, double, capacity),
                .trial = BC_NEW(&scratch, double, capacity),
                .squares = BC_NEW(&scratch, double, problem->count),
                .directions = BC_RESERVE(&scratch, double, (BC_DIRECTIONS * length)),
                .prices = BC_RESERVE(&scratch, float, (BC_DIRECTIONS * length)),
                .active = BC_NEW(&scratch, bool, problem->count),
                .random = bc_random_stream(0, "probes", 0),
                .ranked = BC_NEW(&scratch, bc_ranked, problem->count),
                .list_vectors = BC_RESERVE(&scratch, double, (LISTED * length)),
                .coordinates = BC_RESERVE(&scratch, double, (LISTED * capacity)),
                .whole_gram = BC_NEW(&scratch, double, ((size_t)LISTED * LISTED)),
                .gram = BC_NEW(&scratch, double, ((size_t)LISTED * LISTED))};
    BC_TRY(bc_arena_status(&scratch, error));
    find_squares(&s);
    BC_TRY(solve_from(&s, problem->start, solution, error));
    if (solution->stop_reason != BC_STOP_CONVERGED) {
        return BC_OK;
    }
    s.equations.rough = false;
    return solve_from(&s, solution->weights, solution, error);
}
