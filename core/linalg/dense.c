#include "core/linalg/back_end.h"

#include <cblas.h>
#include <lapacke.h>
#include <string.h>

static bc_status factor_dense(const bc_symmetric *matrix, const double *ridge,
                              const uint32_t *pivots, size_t most_bytes, bc_arena *arena,
                              bc_factor *factor, bc_error *error) {
    (void)pivots, (void)most_bytes;
    size_t n = matrix->order;
    double *values = BC_COPY(arena, double, matrix->dense, (n * n));
    BC_TRY(bc_arena_status(arena, error));
    for (size_t j = 0; j < n; j++) {
        memset(values + j * n, 0, j * sizeof *values);
        values[j * n + j] += ridge[j];
    }
    bool positive = LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', (int)n, values, (int)n) == 0;
    *factor = (bc_factor){.order = n, .values = positive ? values : NULL};
    return BC_OK;
}

static void solve_lower(const bc_factor *factor, double *x) {
    int n = (int)factor->order;
    cblas_dtrsv(CblasColMajor, CblasLower, CblasNoTrans, CblasNonUnit, n, factor->values, n, x, 1);
}

static void solve_upper(const bc_factor *factor, double *x) {
    int n = (int)factor->order;
    cblas_dtrsv(CblasColMajor, CblasLower, CblasTrans, CblasNonUnit, n, factor->values, n, x, 1);
}

static void multiply_upper(const bc_factor *factor, double *x) {
    int n = (int)factor->order;
    cblas_dtrmv(CblasColMajor, CblasLower, CblasTrans, CblasNonUnit, n, factor->values, n, x, 1);
}

const bc_back_end bc_dense_back_end = {factor_dense, solve_lower, solve_upper, multiply_upper};

/* L⁻¹ in column-major order is L⁻ᵀ in row-major order. */
void bc_factor_inverse_root(const bc_factor *factor, double *root) {
    int n = (int)factor->order;
    memcpy(root, factor->values, factor->order * factor->order * sizeof *root);
    LAPACKE_dtrtri_work(LAPACK_COL_MAJOR, 'L', 'N', n, root, n);
}
