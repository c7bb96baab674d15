/* A model's log-likelihood and derivatives over any number of rows and draws. */
#pragma once

#include "core/model/pass.h"

/* sums[s] = Σ_i w_i log p(row i | θ_s), in one pass. */
bc_status bc_log_likelihood_sums(const bc_data *data, const double *thetas, size_t draws,
                                 double *sums, bc_error *error);
/* Sets `out` to the derivatives of that sum at θ, in one pass. The curvature is symmetric. */
bc_status bc_log_likelihood_derivatives(const bc_data *data, const double *theta,
                                        bc_derivatives *out, bc_error *error);

/* The log posterior of rows in memory, and its gradient unless that is NULL. It allocates nothing,
 * for samplers' inner loops. `work` has room for bc_log_posterior_work(model) doubles. */
double bc_log_posterior(const bc_model *model, const bc_rows *rows, const double *theta,
                        double *gradient, double *work);
size_t bc_log_posterior_work(const bc_model *model);

/* `work` has room for model->work_size doubles. */
double bc_log_prior(const bc_model *model, const double *theta, double *work);

extern const bc_pass_kind bc_log_likelihood_pass, bc_derivatives_pass;
