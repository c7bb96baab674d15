/* Leaving one row out by Pareto-smoothed importance sampling (Vehtari, Simpson, Gelman, Yao and
 * Gabry 2024), as R's `loo` does it with a relative efficiency of 1. */
#pragma once

#include "core/base/arena.h"
#include "core/infer/ordering.h"

typedef struct {
    double elpd; /* the row's log predictive density, given the other rows */
    double lpd;  /* the same given all rows */
    /* The shape of the ratios' tail. Infinite if none can be fitted, and NaN if the likelihood is
     * the same at every draw, so that there is nothing to fit. */
    double pareto_k;
} bc_left_out;

/* One thread's room. */
typedef struct {
    size_t draws, tail, grid;
    double *kept, *excess, *log_ratios, *profile;
    double *tail_scores, *grid_steps; /* fixed by the number of draws */
    uint64_t *keys;
    bc_placed *sorted;
} bc_psis;

/* A failure marks the arena. It takes at most 8 doubles a draw. */
bc_psis bc_psis_new(bc_arena *arena, size_t draws);
/* From the row's log-likelihood at each draw. `share` in (0, 1] is how much of it to leave out. */
bc_left_out bc_psis_leave_out(const bc_psis *room, const double *log_likelihoods, double share);
/* The largest k at which this many draws give a reliable estimate. */
double bc_psis_threshold(size_t draws);
