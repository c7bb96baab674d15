/* How far each row's log-likelihood is from a quadratic, where the posterior has mass. A corrected
 * coreset samples rows in proportion to it. */
#pragma once

#include "core/infer/laplace.h"

/* The weighted error along the main predictor: its parts that are odd and even in the step. */
typedef struct {
    double odd, even;
} bc_row_error;

typedef struct {
    int64_t id;
    double roughness; /* weighted, and above 0 */
    double chance;    /* that it had of being a candidate */
    double place;     /* rows that are close in this, in one stratum, have errors that are alike */
    size_t stratum;
    bc_row_error error;
} bc_candidate;

typedef struct {
    bc_candidate *items; /* by id */
    size_t count;
    bool all_mild; /* every row of the table is nearly a quadratic across the posterior */
    size_t strata;
    bc_row_error *totals; /* of all rows in each stratum */
} bc_candidates;

/* Stratum 0 holds the rows with no level in the model's widest factor or group, and each level has
 * one after it. */
size_t bc_stratum_count(const bc_model *model);

/* About `count` rows of a bound table, in one pass, or all of them if it has no more. */
bc_status bc_find_candidates(const bc_data *data, const bc_laplace *posterior, size_t count,
                             uint64_t seed, bc_arena *arena, bc_candidates *candidates,
                             bc_error *error);
/* The rate at which Σ min(1, rate · roughness) / chance is `total`, or just below it. */
double bc_rate_for(bc_candidates candidates, double total);
size_t bc_candidates_memory(const bc_model *model, size_t count);

extern const bc_pass_kind bc_roughness_pass;
