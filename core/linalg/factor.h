/* Cholesky's factor L of a symmetric matrix A = L Lᵀ: by LAPACK if A is dense, and by CHOLMOD if it
 * is sparse. Vectors are in A's order, whatever the order of elimination. */
#pragma once

#include "core/linalg/symmetric.h"

typedef struct {
    size_t order;
    double *values; /* dense: column-major, with zeros above the diagonal */

    /* Sparse: step k eliminates variable pivots[k]. Its column is values[starts[k]..starts[k + 1]),
     * the diagonal first, in the rows of the later steps `steps[…]`, ascending. NULL if dense. */
    uint32_t *pivots, *steps;
    uint64_t *starts;
} bc_factor;

/* Of matrix + diag(ridge). A sparse matrix is eliminated in the order of `pivots`. Where the sum is
 * not positive definite, `factor->values` is NULL. BC_ERR_NEEDS_MEMORY if a sparse factor would
 * take more than `most_bytes`, unless that is 0. */
bc_status bc_factor_of(const bc_symmetric *matrix, const double *ridge, const uint32_t *pivots,
                       size_t most_bytes, bc_arena *arena, bc_factor *factor, bc_error *error);

/* In place: x ← L⁻¹ x, x ← L⁻ᵀ x, x ← Lᵀ x and x ← A⁻¹ x. */
void bc_factor_solve_lower(const bc_factor *factor, double *x);
void bc_factor_solve_upper(const bc_factor *factor, double *x);
void bc_factor_multiply_upper(const bc_factor *factor, double *x);
void bc_factor_solve(const bc_factor *factor, double *x);

/* L's diagonal. */
void bc_factor_diagonal(const bc_factor *factor, double *diagonal);
/* log det L */
double bc_factor_log_determinant(const bc_factor *factor);
/* That of A when it is scaled by `diagonal` to have ones there, from above, by inverse iteration.
 * Pivots do not show it: a total beside parts of falling sizes leaves every pivot large. `work` has
 * room for one vector. */
double bc_factor_least_eigenvalue(const bc_factor *factor, const double *diagonal, double *work);
/* Of a dense factor: L⁻ᵀ, which is upper triangular, in row-major order. */
void bc_factor_inverse_root(const bc_factor *factor, double *root);

void bc_factor_pack(const bc_factor *factor, bc_buffer *packed);
bc_status bc_factor_unpack(bc_reader *packed, bc_arena *arena, bc_factor *factor, bc_error *error);
