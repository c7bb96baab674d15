/* A variable's values in the used rows, as a kind of term sees them. They may not fit in memory, so
 * they are summarised, and read again for what needs all of them. Only `sample_weights` heeds the
 * rows' weights, since R's terms do not. */
#pragma once

#include "core/base/arena.h"

#include <stdint.h>

enum { BC_KEPT_DISTINCT = 1024, BC_VALUE_SAMPLE = 4096 };

typedef struct {
    double *items;
    size_t count;
} bc_numbers;

/* Gets at most BC_CHUNK_ROWS finite values at a time, in the rows' order. */
typedef void bc_values_visit(void *context, size_t count, const double *x, const double *weights);

typedef struct bc_values {
    bc_status (*scan)(const struct bc_values *self, bc_values_visit *visit, void *context,
                      bc_error *error);
    const void *source; /* for `scan` */

    int64_t count;
    double least, most, mean;
    bc_numbers distinct; /* ascending: all, or the first BC_KEPT_DISTINCT that were met */
    bc_numbers sample;   /* evenly spaced among the rows */
    double *sample_weights;
} bc_values;

/* Sets the fields after `source`. */
bc_status bc_values_summarize(bc_values *values, bc_arena *arena, bc_error *error);
/* The `count` exact quantiles that part the values from `low` to `high` into equal shares, by R's
 * default rule. They are NaN if there are no such values. */
bc_status bc_values_quantiles(const bc_values *values, double low, double high, size_t count,
                              double *quantiles, bc_error *error);

void bc_sort_numbers(bc_numbers numbers);
/* Sorts them, and drops the repeats. */
bc_numbers bc_distinct_numbers(bc_numbers numbers);

/* How many of the ascending numbers, of which there is one at least, are at most x. */
static inline size_t bc_numbers_up_to(bc_numbers sorted, double x) {
    size_t first = 0;
    for (size_t left = sorted.count; left > 1; left -= left / 2) {
        first += sorted.items[first + left / 2] <= x ? left / 2 : 0;
    }
    return first + (sorted.items[first] <= x);
}
