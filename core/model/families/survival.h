/* What a family with a bc_location says of a response that may be cut short. All values are in the
 * data's units. `work` is the model's. */
#pragma once

#include "core/model/model.h"

bool bc_has_tails(const bc_model *model);
/* With censoring, σ or 1 / shape in the mean row, in the predictor's units. Otherwise infinite. */
double bc_censored_scale(const bc_model *model, const double *theta);

/* Each row's median, and its chance of being above `time`. */
void bc_find_medians(const bc_model *model, const bc_rows *rows, const double *theta, double *out,
                     double *work);
void bc_find_survival(const bc_model *model, const bc_rows *rows, const double *theta, double time,
                      double *out, double *work);

/* A response for row `index`, drawn within what is known of it: its bounds if it is censored. */
double bc_complete_response(const bc_model *model, const bc_rows *rows, size_t index,
                            const double *theta, bc_random *random);
/* A new response for that row, given that it lasts to the row's start. */
double bc_response_after_start(const bc_model *model, const bc_rows *rows, size_t index,
                               const double *theta, bc_random *random);
