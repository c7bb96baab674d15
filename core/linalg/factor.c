#include "core/base/random.h"
#include "core/linalg/back_end.h"

#include <cblas.h>
#include <math.h>

static const bc_back_end *back_end_of(const bc_factor *factor) {
    return factor->pivots ? &bc_sparse_back_end : &bc_dense_back_end;
}

bc_status bc_factor_of(const bc_symmetric *matrix, const double *ridge, const uint32_t *pivots,
                       size_t most_bytes, bc_arena *arena, bc_factor *factor, bc_error *error) {
    const bc_back_end *back_end = matrix->dense ? &bc_dense_back_end : &bc_sparse_back_end;
    return back_end->factor(matrix, ridge, pivots, most_bytes, arena, factor, error);
}

void bc_factor_solve_lower(const bc_factor *factor, double *x) {
    back_end_of(factor)->solve_lower(factor, x);
}

void bc_factor_solve_upper(const bc_factor *factor, double *x) {
    back_end_of(factor)->solve_upper(factor, x);
}

void bc_factor_multiply_upper(const bc_factor *factor, double *x) {
    back_end_of(factor)->multiply_upper(factor, x);
}

void bc_factor_solve(const bc_factor *factor, double *x) {
    bc_factor_solve_lower(factor, x);
    bc_factor_solve_upper(factor, x);
}

static double pivot_value(const bc_factor *factor, size_t step) {
    return factor->values[factor->pivots ? factor->starts[step] : step * factor->order + step];
}

void bc_factor_diagonal(const bc_factor *factor, double *diagonal) {
    for (size_t k = 0; k < factor->order; k++) {
        diagonal[factor->pivots ? factor->pivots[k] : k] = pivot_value(factor, k);
    }
}

double bc_factor_log_determinant(const bc_factor *factor) {
    double sum = 0;
    for (size_t k = 0; k < factor->order; k++) {
        sum += log(pivot_value(factor, k));
    }
    return sum;
}

typedef struct {
    uint64_t order, sparse, count;
} packed_head;

void bc_factor_pack(const bc_factor *factor, bc_buffer *packed) {
    size_t n = factor->order;
    packed_head head = {n, factor->pivots != NULL, factor->pivots ? factor->starts[n] : n * n};
    bc_buffer_append(packed, &head, sizeof head);
    bc_buffer_append(packed, factor->values, head.count * sizeof(double));
    if (head.sparse) {
        const uint32_t padding = 0;
        bc_buffer_append(packed, factor->starts, (n + 1) * sizeof(uint64_t));
        bc_buffer_append(packed, factor->pivots, n * sizeof(uint32_t));
        bc_buffer_append(packed, factor->steps, head.count * sizeof(uint32_t));
        bc_buffer_append(packed, &padding, (n + head.count) % 2 * sizeof padding);
    }
}

bc_status bc_factor_unpack(bc_reader *packed, bc_arena *arena, bc_factor *factor, bc_error *error) {
    const packed_head *head = BC_TAKE(packed, packed_head, 1);
    BC_TRY(bc_reader_status(packed, error));
    size_t n = head->order, count = head->count;
    const double *values = BC_TAKE(packed, double, count);
    const uint64_t *starts = BC_TAKE(packed, uint64_t, head->sparse ? n + 1 : 0);
    const uint32_t *pivots = BC_TAKE(packed, uint32_t, head->sparse ? (n + count + 1) / 2 * 2 : 0);
    BC_TRY(bc_reader_status(packed, error));
    *factor = (bc_factor){.order = n, .values = BC_COPY(arena, double, values, count)};
    if (head->sparse) {
        factor->starts = BC_COPY(arena, uint64_t, starts, n + 1);
        factor->pivots = BC_COPY(arena, uint32_t, pivots, n);
        factor->steps = BC_COPY(arena, uint32_t, pivots + n, count);
    }
    return bc_arena_status(arena, error);
}

double bc_factor_least_eigenvalue(const bc_factor *factor, const double *diagonal, double *work) {
    enum { INVERSE_ITERATIONS = 5 };
    size_t d = factor->order;
    double *x = work;
    bc_random random = bc_random_stream(0, "least eigenvalue", 0);
    for (size_t j = 0; j < d; j++) {
        x[j] = bc_random_normal(&random);
    }
    double length = cblas_dnrm2((int)d, x, 1);
    for (int step = 0; step < INVERSE_ITERATIONS; step++) {
        for (size_t j = 0; j < d; j++) {
            x[j] *= sqrt(diagonal[j]) / length;
        }
        bc_factor_solve(factor, x);
        for (size_t j = 0; j < d; j++) {
            x[j] *= sqrt(diagonal[j]);
        }
        length = cblas_dnrm2((int)d, x, 1);
    }
    return 1 / length;
}
