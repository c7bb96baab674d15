/* The problem of active_set.h, for hundreds or thousands of active vectors. Those enter in blocks,
 * by matrix products, and the normal equations stand in for a QR factorisation. That is several
 * times quicker, and has half the digits, so single precision is enough for the vectors. */
#pragma once

#include "core/select/active_set.h"

/* BC_STOP_CONVERGED means only that its digits ran out: bc_nnls_solve can go on from there. */
bc_status bc_block_nnls_solve(const bc_nnls_problem *problem, const float *vectors,
                              const bc_runtime *runtime, bc_nnls_solution *solution,
                              bc_error *error);
/* The bytes that it allocates. */
size_t bc_block_nnls_memory(size_t count, size_t length, size_t size);
