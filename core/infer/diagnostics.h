/* Summaries of draws, with the convergence diagnostics of Vehtari, Gelman, Simpson, Carpenter and
 * Bürkner (2021), defined as in R's `posterior` package. */
#pragma once

#include "core/base/runtime.h"

/* What cannot be estimated is NaN: all, if a draw is not finite, and the diagnostics if the draws
 * are constant or too few. */
typedef struct {
    double mean, sd, q05, q50, q95;
    double ess_bulk, ess_tail, rhat; /* rank-normalised, on chains split in two */
    double lower, upper;             /* of the central interval */
    double p_positive;
} bc_draw_summary;

/* values[(c * length + t) * count + j] is quantity j at draw t of chain c. `interval` is the mass
 * between `lower` and `upper`. */
bc_status bc_summarize(const double *values, size_t count, size_t chains, size_t length,
                       double interval, const bc_runtime *runtime, bc_draw_summary *summaries,
                       bc_error *error);
/* The bytes that it allocates. */
size_t bc_summarize_memory(size_t chains, size_t length, size_t threads);
