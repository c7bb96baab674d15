/* Autocovariances at every lag, by the Wiener-Khinchin theorem. A direct sum would be quadratic on
 * the very chains that need a diagnosis: those that never decorrelate. */
#pragma once

#include "core/base/arena.h"

typedef struct {
    size_t length; /* of a series */
    size_t size;   /* of the transform: a power of two, at least 2 × length */
    double *cosines, *sines;
    double *real, *imaginary, *power;
} bc_autocovariance;

/* A failure marks the arena. It takes at most 20 × length doubles. */
bc_autocovariance bc_autocovariance_new(bc_arena *arena, size_t length);

/* The mean over an even number of series, one after another in `values`, of
 * Σ_t (x[t] - mean)(x[t + lag] - mean) / length for each lag. It lasts until the next call. */
const double *bc_autocovariance_mean(const bc_autocovariance *plan, const double *values,
                                     const double *means, size_t series);
