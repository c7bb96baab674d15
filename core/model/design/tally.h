/* Counting the distinct values of a factor. A zeroed tally is empty. */
#pragma once

#include "core/model/design/reader.h"

typedef struct {
    double value; /* a number, or a text column's code */
    int64_t rows, first_row;
} bc_tally_entry;

typedef struct {
    bc_tally_entry *entries; /* open addressing: one with no rows is empty */
    size_t count, capacity;
} bc_tally;

/* Each stops once the tally has more than `most` values. A failure marks the arena. */
void bc_tally_add(bc_tally *tally, const double *values, const bc_row_subset *rows, size_t most,
                  bc_arena *arena);
/* The tally of a column that has zeros, and ones in a share `mean`. Reads only up to the
 * first of each. */
bc_tally bc_tally_of_flags(const bc_table *table, const double *values, double mean,
                           bc_arena *arena);
/* `later` is of later rows. */
void bc_tally_join(bc_tally *tally, const bc_tally *later, size_t most, bc_arena *arena);
