/* The functions of a bc_family that has a distribution. */
#pragma once

#include "core/model/families/distribution.h"

bc_status bc_regression_layout(bc_model *model, bc_arena *arena, bc_error *error);
bc_status bc_regression_start(const bc_model *model, const bc_rows *sample, bc_random *random,
                              const bc_runtime *runtime, double *theta, bc_error *error);
void bc_regression_log_likelihood(const bc_model *model, const bc_rows *rows, const double *thetas,
                                  size_t draws, double *out, double *work);
void bc_regression_add_log_likelihood(const bc_model *model, const bc_rows *rows,
                                      const double *thetas, size_t draws, double *sums,
                                      double *work);
void bc_regression_add_derivatives(const bc_model *model, const bc_rows *rows, const double *theta,
                                   bc_derivatives *sums, double *work);
void bc_regression_partial(const bc_model *model, const bc_rows *rows, const double *theta,
                           size_t coordinate, double *out, double *work);
void bc_regression_predict_mean(const bc_model *model, const bc_rows *rows, const double *theta,
                                double *mean, double *work);
/* Under a canonical link, where the slope is y - μ and the curvature is the variance. */
double bc_regression_pearson(const bc_model *model, const bc_rows *rows, const double *theta,
                             double *work);

#define BC_REGRESSION_ENTRIES(of)                                                                  \
    .input = BC_INPUT_REGRESSION, .distribution = (of), .layout = bc_regression_layout,            \
    .log_likelihood = bc_regression_log_likelihood,                                                \
    .add_log_likelihood = bc_regression_add_log_likelihood,                                        \
    .add_derivatives = bc_regression_add_derivatives, .partial = bc_regression_partial,            \
    .predict_mean = bc_regression_predict_mean
#define BC_REGRESSION(of) BC_REGRESSION_ENTRIES(of), .start = bc_regression_start

/* The predictors at θ, in `work`, for the distribution's functions. With no θ, they are left for
 * the caller to set. */
bc_outcomes bc_regression_outcomes(const bc_model *model, const bc_rows *rows, const double *thetas,
                                   size_t draws, double *work);
/* sums[s] += Σ_i w_i ℓ: in the quickest way that the distribution has, and from its values. */
void bc_add_outcome_sums(const bc_outcomes *outcomes, double *sums);
void bc_add_value_sums(const bc_outcomes *outcomes, double *sums);
/* ∂ℓ/∂η and -∂²ℓ/∂η² of each row, in the first predictor. */
void bc_regression_main_derivatives(const bc_model *model, const bc_rows *rows, const double *theta,
                                    double *slope, double *curvature, double *work);
/* Predictor k of one row, for `simulate`. */
double bc_regression_eta(const bc_model *model, size_t k, const bc_rows *rows, size_t index,
                         const double *theta);
/* Doubles of `work`. */
size_t bc_regression_work(const bc_model *model);
