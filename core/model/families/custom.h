/* The custom family. Its parsed expressions are model->design->log_likelihood and log_prior, its
 * bounds are in model->spec, and a row holds the columns and comparisons that it reads.
 *
 * θ maps to a parameter as in Stan: itself, lower + exp(θ), upper - exp(θ), or
 * lower + (upper - lower) · inv_logit(θ). */
#pragma once

#include "core/model/expression/linear_forms.h"
#include "core/model/priors.h"

/* The model's family_state. */
typedef struct {
    bc_linear_forms likelihood;
    bc_differentiated priors[BC_PRIOR_FORMS]; /* with the Jacobian */
} bc_custom_model;

size_t bc_custom_work_size(const bc_custom_model *custom);

/* As bc_family describes them. */
void bc_custom_log_likelihood(const bc_model *model, const bc_rows *rows, const double *thetas,
                              size_t draws, double *out, double *work);
void bc_custom_add_derivatives(const bc_model *model, const bc_rows *rows, const double *theta,
                               bc_derivatives *sums, double *work);
void bc_custom_partial(const bc_model *model, const bc_rows *rows, const double *theta,
                       size_t coordinate, double *out, double *work);
void bc_custom_add_log_prior(const bc_model *model, const double *theta, bc_derivatives *sums,
                             double *work);
