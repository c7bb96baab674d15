/* What the passes after a fit share. Each reads a bound table, and takes the fit's draws and the
 * names of further columns in its input. */
#pragma once

#include "core/model/pass.h"

typedef struct {
    const double *thetas;
    size_t count;
} bc_fit_draws;

/* Rows, split by the values of one column. */
typedef struct {
    const bc_column *column; /* NULL puts all rows in one stratum */
    const double *values;    /* ascending, and then NaN if some rows miss the value */
    size_t count;
} bc_strata;

/* Each `take` reads what its `pack` appended. The reader remembers a failure. */
void bc_pack_draws(bc_buffer *input, const bc_model *model, bc_fit_draws draws);
bc_fit_draws bc_take_draws(bc_reader *input, const bc_model *model);
void bc_pack_numbers(bc_buffer *input, const double *values, size_t count);
const double *bc_take_numbers(bc_reader *input, size_t *count);
/* The column may be NULL. */
void bc_pack_column(bc_buffer *input, const bc_column *column);
const bc_column *bc_take_column(bc_reader *input, const bc_data *data);
void bc_pack_strata(bc_buffer *input, const bc_strata *strata);
bc_strata bc_take_strata(bc_reader *input, const bc_data *data);

double bc_value_in_row(const bc_data *data, const bc_column *column, int64_t row);
size_t bc_stratum_of(const bc_data *data, const bc_strata *strata, int64_t row);

/* A regression's response in the chunk's rows: in the data's units, or a position among the
 * classes. It lasts until the next use of `work`. */
const double *bc_observed(const bc_data *data, const bc_rows *chunk, double *work);

/* The means that are reported for a row: one for a number, the chance of the positive class for a
 * binary response, and otherwise that of each class. The first is at this position among what
 * predict_mean gives. */
size_t bc_outcome_count(const bc_model *model);
size_t bc_first_outcome(const bc_model *model);

/* Reports the job's progress from a pass's `consume`, once the rows up to `row` are done. */
bc_status bc_reach_row(const bc_data *data, const char *stage, double row, bc_error *error);
/* The bytes of a pass that has these draws in its input, and `own` doubles in each block. */
size_t bc_fitted_pass_memory(const bc_model *model, size_t draws, size_t own, size_t threads);
