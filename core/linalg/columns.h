/* A sparse factor's columns below their diagonal blocks, laid out for a sampler that reads them
 * millions of times: by the variables' own positions, with the well filled runs dense and in single
 * precision, which is enough for a metric. */
#pragma once

#include "core/linalg/factor.h"

typedef struct {
    uint32_t first, length;
    size_t values; /* where they start */
} bc_column_run;

typedef struct {
    /* Variable j's are from [j] up to [j + 1]. */
    size_t *run_starts, *single_starts;
    bc_column_run *runs;
    float *run_values;
    uint32_t *single_rows;
    double *single_values;
    size_t cost; /* of reading all */
} bc_factor_columns;

/* Of each variable j, leaves out the rows of the `skipped[j]` steps that follow its own. */
bc_status bc_factor_columns_of(const bc_factor *factor, const uint32_t *skipped, bc_arena *arena,
                               bc_factor_columns *columns, bc_error *error);

double bc_factor_column_dot(const bc_factor_columns *columns, size_t variable, const double *x);
/* x += scale · column */
void bc_factor_column_add(const bc_factor_columns *columns, size_t variable, double scale,
                          double *x);
