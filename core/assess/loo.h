/* Leave-one-out cross-validation, as one pass. A few rows at a time are held at every draw. */
#pragma once

#include "core/assess/fitted.h"
#include "core/assess/psis.h"

/* Densities are in the data's units. A row of weight w is w rows, of which one is left out, or
 * what there is of one. */
typedef struct {
    double row, weight;
    double observed; /* as bc_observed gives it, or 0 if the model has no response */
    bc_left_out left_out;
} bc_loo_row;

/* Takes each used row, in order, on the calling thread. */
typedef void bc_loo_taker(void *context, const bc_loo_row *row);

/* The job's progress goes from 0 to 1. */
bc_status bc_loo(const bc_data *data, bc_fit_draws draws, bc_loo_taker *take, void *context,
                 bc_error *error);
size_t bc_loo_memory(const bc_model *model, size_t draws, int64_t rows, size_t threads);

/* A sum over weighted rows, with the standard error that comes from having these rows and not
 * others. A zeroed one is empty. */
typedef struct {
    double weight, sum, mean, squares;
} bc_row_total;

void bc_row_total_add(bc_row_total *total, double value, double weight);
double bc_row_total_error(const bc_row_total *total);

extern const bc_pass_kind bc_loo_pass;
