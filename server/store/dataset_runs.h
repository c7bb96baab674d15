/* The hash and the moments of a run of a column's values. */
#pragma once

#include "server/store/dataset_format.h"

bc_digest store_digest(const double *values, size_t count);
store_run store_measure_run(const double *values, size_t count);
/* Widens the entry's `least`, `most` and `whole` to these values. */
void store_widen_range(store_column_entry *entry, const double *values, size_t count);
/* The moments of both, with the digest of neither. */
store_run store_join_runs(store_run first, store_run second);

/* The rows from `row` to the end of its run, or to `end` if that comes first. */
static inline size_t store_run_length(uint64_t row, uint64_t end) {
    uint64_t left = BC_RUN_ROWS - row % BC_RUN_ROWS;
    return left < end - row ? left : end - row;
}

/* How many runs have some of these rows. */
static inline size_t store_run_count(uint64_t first_row, uint64_t rows) {
    return (first_row + rows - 1) / BC_RUN_ROWS - first_row / BC_RUN_ROWS + 1;
}
