/* The factors of the stick lengths v and of the concentration α. */
#pragma once

#include "core/cluster/prior.h"

/* q(v[k]) = Beta(1 + sizes[k], concentration + Σ_{l > k} sizes[l]), and q(α) = Gamma(shape, rate).
 * The last stick of the truncation is 1. Sticks beyond `count` keep their prior given α. */
typedef struct {
    double *sizes;
    size_t count;
    double concentration, shape, rate;
} bc_sticks;

/* How many sticks have a Beta factor. */
static inline size_t bc_sticks_free(const bc_cluster_prior *prior, const bc_sticks *sticks) {
    return bc_min(sticks->count, prior->truncation - 1);
}

/* Moves the natural parameters of q(v), which `sizes` already follow, and then those of q(α), this
 * fraction of the way to their optima. */
void bc_sticks_step(const bc_cluster_prior *prior, bc_sticks *sticks, double fraction);
/* Alternates the two until they agree. */
void bc_sticks_optimise(const bc_cluster_prior *prior, bc_sticks *sticks);
/* Σ sizes[k] E log π[k] - KL(q(v, α) ‖ prior). */
double bc_sticks_bound(const bc_cluster_prior *prior, const bc_sticks *sticks);

/* The second parameter of each Beta factor. */
void bc_sticks_remainders(const bc_sticks *sticks, double *remainders);
/* E log π[k]. */
void bc_sticks_log_weights(const bc_cluster_prior *prior, const bc_sticks *sticks,
                           double *log_weights);
/* Sets E π[k], and returns what is left for clusters not yet seen. */
double bc_sticks_weights(const bc_cluster_prior *prior, const bc_sticks *sticks, double *weights);
