/* The mean response over all rows with one column set to each of some values, and its mean slope in
 * that column. The column is changed where the table is read, so every term that uses it follows.
 */
#pragma once

#include "core/assess/fitted.h"

typedef struct {
    const bc_column *column;
    const double *values; /* as the column holds them */
    size_t value_count;
    double slope_scale; /* the column's spread if its slope is wanted, or else 0 */
    bc_strata strata;
    bc_fit_draws draws;
} bc_effects_plan;

typedef struct {
    /* [draw][each value, then the slope][stratum][outcome]. NaN at a value that is not possible. */
    double *means;
    size_t width;       /* of a draw */
    double *impossible; /* [value]: rows in which a term is then not finite, or an unknown level */
    double abrupt;      /* rows at which the mean has no slope, so that the one beside it counts */
} bc_effects;

/* The job's progress goes from 0 to 1. */
bc_status bc_find_effects(const bc_data *data, const bc_effects_plan *plan, bc_arena *arena,
                          bc_effects *effects, bc_error *error);
size_t bc_effects_width(const bc_model *model, const bc_effects_plan *plan);
size_t bc_effects_memory(const bc_model *model, const bc_effects_plan *plan, size_t threads);

/* How a bound model's mean depends on a column. */
typedef struct {
    bool read;
    bool stepwise;            /* some term puts it in classes, as I(x > 1) does */
    const bc_strings *levels; /* if it is a factor as it stands, or else NULL */
} bc_column_role;

bc_column_role bc_role_of_column(const bc_data *data, const bc_column *column);

extern const bc_pass_kind bc_effects_pass;
