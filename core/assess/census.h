/* A light first reading of a bound table, from which a pass after a fit is planned. */
#pragma once

#include "core/assess/fitted.h"

enum { BC_MOST_STRATA = 100, BC_CENSUS_SAMPLE = 4096 };

typedef struct {
    int64_t rows; /* those that the model uses */
    double weight, heaviest;
    bc_strata strata;
    int64_t *sample; /* evenly spaced among those rows: all, or over BC_CENSUS_SAMPLE / 2 */
    size_t sample_count;
} bc_census;

/* `by` may be NULL. If `foreign`, this is not the fitted table, and a row that the model cannot
 * take is refused. */
bc_status bc_take_census(const bc_data *data, const bc_column *by, bool foreign, bc_arena *arena,
                         bc_census *census, bc_error *error);
