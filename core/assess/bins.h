/* Bins for a predictive check's plot, chosen from a sample of the rows. */
#pragma once

#include "core/assess/census.h"

enum { BC_MOST_HISTOGRAM_BINS = 42, BC_CALIBRATION_BINS = 10 };

typedef struct {
    size_t count;
    const double *edges; /* [outcome][count - 1], ascending. The outer bins are open */
    double center;       /* a typical response */
} bc_bins;

/* For a number, bins of one width over nearly all of the response and of its replicates at θ. For
 * classes, bins of each one's chance that hold about as many rows each. */
bc_status bc_choose_bins(const bc_data *data, const bc_census *census, const double *theta,
                         bc_arena *arena, bc_bins *bins, bc_error *error);

/* A value at an edge is in the bin above it. */
static inline size_t bc_bin_of(const double *edges, size_t bins, double value) {
    size_t found = 0;
    for (size_t left = bins; left > 1; left -= left / 2) {
        found += (edges[found + left / 2 - 1] <= value) * (left / 2);
    }
    return found;
}
