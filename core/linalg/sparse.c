/* CHOLMOD finds the factor, which is then copied into plain arrays: those can be sent to a worker,
 * and read by many threads. */
#include "core/linalg/back_end.h"

#include <suitesparse/cholmod.h>

/* CHOLMOD's parallel loops call this, in place of libgomp's. A job computes only on the threads
 * that it was granted, and libgomp ends the process when an allocation fails. Outside a team,
 * OpenMP counts one thread, which then does the whole loop. */
void GOMP_parallel(void (*loop)(void *), void *context, unsigned threads, unsigned flags);
void GOMP_parallel(void (*loop)(void *), void *context, unsigned threads, unsigned flags) {
    (void)threads, (void)flags;
    loop(context);
}

/* While it is converted and copied, each entry of the factor is held about three times. */
enum { BYTES_AN_ENTRY = 36 };

typedef struct {
    cholmod_common common;
    cholmod_triplet *entries;
    cholmod_sparse *matrix;
    cholmod_factor *factor;
} solver;

static void begin(solver *s) {
    cholmod_l_start(&s->common);
    s->common.print = 0;
    s->common.nmethods = 1;
    s->common.method[0].ordering = CHOLMOD_NATURAL;
    s->common.postorder = 0;
    s->common.final_ll = 1;
    s->common.quick_return_if_not_posdef = 1;
}

static void end(solver *s) {
    cholmod_l_free_triplet(&s->entries, &s->common);
    cholmod_l_free_sparse(&s->matrix, &s->common);
    cholmod_l_free_factor(&s->factor, &s->common);
    cholmod_l_finish(&s->common);
}

/* The matrix in the order of elimination. */
static bc_status load(solver *s, const bc_symmetric *matrix, const double *ridge,
                      const uint32_t *pivots, bc_error *error) {
    size_t n = matrix->order, count = n + matrix->count;
    BC_SCRATCH(scratch);
    uint32_t *step_of = BC_RESERVE(&scratch, uint32_t, n);
    s->entries = cholmod_l_allocate_triplet(n, n, count, -1, CHOLMOD_REAL, &s->common);
    if (!step_of || !s->entries) {
        return BC_FAIL_MEMORY(error);
    }
    SuiteSparse_long *rows = s->entries->i, *columns = s->entries->j;
    double *values = s->entries->x;
    for (size_t k = 0; k < n; k++) {
        step_of[pivots[k]] = (uint32_t)k;
        rows[k] = columns[k] = (SuiteSparse_long)k;
        values[k] = ridge[pivots[k]];
    }
    for (size_t e = 0; e < matrix->count; e++) {
        size_t one = step_of[matrix->entries[e].row], other = step_of[matrix->entries[e].column];
        rows[n + e] = (SuiteSparse_long)bc_max(one, other);
        columns[n + e] = (SuiteSparse_long)bc_min(one, other);
        values[n + e] = matrix->entries[e].value;
    }
    s->entries->nnz = count;
    s->matrix = cholmod_l_triplet_to_sparse(s->entries, 0, &s->common);
    cholmod_l_free_triplet(&s->entries, &s->common);
    return s->matrix ? BC_OK : BC_FAIL_MEMORY(error);
}

/* Supernodes are padded with zeros, which are left out. */
static bc_status copy_factor(const cholmod_factor *from, const uint32_t *pivots, bc_arena *arena,
                             bc_factor *factor, bc_error *error) {
    const SuiteSparse_long *starts = from->p, *counts = from->nz, *rows = from->i;
    const double *values = from->x;
    size_t n = from->n, kept = 0;
    for (size_t k = 0; k < n; k++) {
        for (SuiteSparse_long p = starts[k]; p < starts[k] + counts[k]; p++) {
            kept += values[p] != 0;
        }
    }
    *factor = (bc_factor){n, BC_RESERVE(arena, double, kept), BC_COPY(arena, uint32_t, pivots, n),
                          BC_RESERVE(arena, uint32_t, kept), BC_NEW(arena, uint64_t, n + 1)};
    BC_TRY(bc_arena_status(arena, error));
    for (size_t k = 0, at = 0; k < n; k++) {
        for (SuiteSparse_long p = starts[k]; p < starts[k] + counts[k]; p++) {
            if (values[p] != 0) {
                factor->steps[at] = (uint32_t)rows[p];
                factor->values[at++] = values[p];
            }
        }
        factor->starts[k + 1] = at;
    }
    return BC_OK;
}

static bc_status factor_sparse(const bc_symmetric *matrix, const double *ridge,
                               const uint32_t *pivots, size_t most_bytes, bc_arena *arena,
                               bc_factor *factor, bc_error *error) {
    solver s __attribute__((cleanup(end))) = {0};
    begin(&s);
    BC_TRY(load(&s, matrix, ridge, pivots, error));
    s.factor = cholmod_l_analyze(s.matrix, &s.common);
    if (s.factor && most_bytes > 0 && s.common.lnz * BYTES_AN_ENTRY > (double)most_bytes) {
        return BC_FAIL(error, BC_ERR_NEEDS_MEMORY,
                       "The model's factors are crossed so widely that its curvature needs %.0f "
                       "MB. Leave out or coarsen one of the largest, or start bcored with a larger "
                       "--max-memory.",
                       s.common.lnz * BYTES_AN_ENTRY / 1e6);
    }
    if (!s.factor || !cholmod_l_factorize(s.matrix, s.factor, &s.common)) {
        return BC_FAIL_MEMORY(error);
    }
    if (s.factor->minor < matrix->order) {
        *factor = (bc_factor){.order = matrix->order};
        return BC_OK;
    }
    if (!cholmod_l_change_factor(CHOLMOD_REAL, 1, 0, 1, 1, s.factor, &s.common)) {
        return BC_FAIL_MEMORY(error);
    }
    return copy_factor(s.factor, pivots, arena, factor, error);
}

static void solve_lower(const bc_factor *f, double *x) {
    for (size_t k = 0; k < f->order; k++) {
        double own = x[f->pivots[k]] /= f->values[f->starts[k]];
        for (size_t p = f->starts[k] + 1; p < f->starts[k + 1]; p++) {
            x[f->pivots[f->steps[p]]] -= f->values[p] * own;
        }
    }
}

/* Of column k below its diagonal, with x. */
static double later_dot(const bc_factor *f, size_t k, const double *x) {
    double sum = 0;
    for (size_t p = f->starts[k] + 1; p < f->starts[k + 1]; p++) {
        sum += f->values[p] * x[f->pivots[f->steps[p]]];
    }
    return sum;
}

static void solve_upper(const bc_factor *f, double *x) {
    for (size_t k = f->order; k-- > 0;) {
        x[f->pivots[k]] = (x[f->pivots[k]] - later_dot(f, k, x)) / f->values[f->starts[k]];
    }
}

static void multiply_upper(const bc_factor *f, double *x) {
    for (size_t k = 0; k < f->order; k++) {
        x[f->pivots[k]] = x[f->pivots[k]] * f->values[f->starts[k]] + later_dot(f, k, x);
    }
}

const bc_back_end bc_sparse_back_end = {factor_sparse, solve_lower, solve_upper, multiply_upper};
