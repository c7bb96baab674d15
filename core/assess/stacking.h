/* Stacking (Yao, Vehtari, Simpson and Gelman 2018): the mixture of models that predicts the rows
 * best when each is left out. */
#pragma once

#include "core/base/runtime.h"

enum { BC_MOST_STACKED = 32 };

/* Finds the shares, which add up to 1, that maximise Σ_i w_i log Σ_k share_k exp(elpd_ik). Model
 * k's finite value for row i is elpds[i * models + k], which is overwritten. Equal models share
 * equally.
 */
bc_status bc_stack(double *elpds, const double *weights, size_t rows, size_t models,
                   const bc_runtime *runtime, double *shares, bc_error *error);
