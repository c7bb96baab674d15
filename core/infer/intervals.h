/* Central intervals, each as {lower, upper}. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stddef.h>

/* The mass beyond each end of a central interval. Rounded, so that 0.9 gives exactly 0.05. */
static inline double bc_interval_tail(double interval) {
    return round((1 - interval) / 2 * 1e12) / 1e12;
}

typedef struct {
    double mass, z; /* beyond each end, and where that is in a standard normal */
} bc_tail;

bc_tail bc_tail_of(double interval);

/* Of what `count` draws came from: one more draw falls beyond each end with the tail's chance.
 * Bounds that are `discrete` are draws themselves, rounded outward. `work` has room for `count`
 * doubles. */
void bc_sample_interval(const double *values, size_t count, bc_tail tail, bool discrete,
                        double *work, double bounds[2]);

/* Of an equal mixture of normals. */
void bc_normal_mixture_interval(const double *means, const double *sds, size_t count, bc_tail tail,
                                double bounds[2]);
