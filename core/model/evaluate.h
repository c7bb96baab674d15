/* A model's log-likelihood and derivatives over any number of rows and draws. Rows in memory count
 * with their remainder. */
#pragma once

#include "core/model/pass.h"
#include "core/model/remainder.h"

/* sums[s] = Σ_i w_i log p(row i | θ_s), in one pass. */
bc_status bc_log_likelihood_sums(const bc_data *data, const double *thetas, size_t draws,
                                 double *sums, bc_error *error);
/* That sum at θ, with its gradient, in one pass. */
bc_status bc_log_likelihood_gradient(const bc_data *data, const double *theta, double *value,
                                     double *gradient, bc_error *error);
/* The same with its curvature, all of which belongs to `arena`. */
bc_status bc_log_likelihood_expansion(const bc_data *data, const double *theta, bc_arena *arena,
                                      bc_expansion *expansion, bc_error *error);
/* Quicker on rows wider than BC_WIDE_GRAM, whose curvature is then good to six digits. */
bc_status bc_rough_expansion(const bc_data *data, const double *theta, bc_arena *arena,
                             bc_expansion *expansion, bc_error *error);
bc_status bc_log_prior_expansion(const bc_model *model, const double *theta, bc_arena *arena,
                                 bc_expansion *expansion, bc_error *error);
/* About how many entries a curvature of this many rows has. */
size_t bc_curvature_entries(const bc_model *model, size_t rows);

/* The log posterior of rows in memory, and its gradient unless that is NULL. It allocates nothing,
 * for samplers' inner loops. `work` has room for bc_log_posterior_work(model) doubles. */
double bc_log_posterior(const bc_model *model, const bc_rows *rows, const double *theta,
                        double *gradient, double *work);
size_t bc_log_posterior_work(const bc_model *model);

/* `work` has room for model->work_size doubles. */
double bc_log_prior(const bc_model *model, const double *theta, double *work);

extern const bc_pass_kind bc_log_likelihood_pass, bc_derivatives_pass;
