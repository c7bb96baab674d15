/* What each back end gives to factor.c. */
#pragma once

#include "core/linalg/factor.h"

typedef struct {
    bc_status (*factor)(const bc_symmetric *matrix, const double *ridge, const uint32_t *pivots,
                        size_t most_bytes, bc_arena *arena, bc_factor *factor, bc_error *error);
    void (*solve_lower)(const bc_factor *factor, double *x);
    void (*solve_upper)(const bc_factor *factor, double *x);
    void (*multiply_upper)(const bc_factor *factor, double *x);
} bc_back_end;

extern const bc_back_end bc_dense_back_end, bc_sparse_back_end;
