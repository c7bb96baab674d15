/* Sparse non-negative least squares by an active set (Lawson and Hanson 1974):
 * minimise ‖target - Σ_i weights[i] · vectors[i]‖ with weights ≥ 0 and at most `size` above 0. */
#pragma once

#include "core/select/selector.h"

typedef struct {
    size_t count, length; /* of the vectors */
    const double *target;
    size_t size, max_iterations;
    const double *start; /* optional weights of an earlier solution, at most `size` above 0 */
    double enough;       /* a residual at which to stop, with BC_STOP_TARGET_KL */
    size_t least_size;   /* the vectors to have before stopping there */
    double least_norm;   /* shorter vectors are left out */
} bc_nnls_problem;

typedef struct {
    double *weights; /* [count], the caller's. May be the problem's `start` */
    double residual; /* the norm of what is left */
    bc_stop_reason stop_reason;
    size_t iterations;
} bc_nnls_solution;

bc_status bc_nnls_solve(const bc_nnls_problem *problem, const double *vectors,
                        const bc_runtime *runtime, bc_nnls_solution *solution, bc_error *error);
/* The bytes that it allocates. */
size_t bc_nnls_memory(size_t count, size_t length, size_t size);

/* For solvers. The most vectors that can be active. */
size_t bc_nnls_capacity(size_t count, size_t length, size_t size);
/* Moves the weights toward `trial` until one reaches 0, and gives its position, or `count` if none
 * does. */
size_t bc_nnls_advance(double *weights, const double *trial, size_t count);
