/* Posteriors with closed forms, and a short way to sample any. Any failure fails the test. */
#pragma once

#include "core/infer/sample.h"

/* Two skewed and independent parameters: `rate` is Gamma(3, 5) and `chance` is Beta(2, 6). */
bc_data skewed_posterior(bc_arena *arena);
/* Checks the means and standard deviations of `count` draws from it, to `tolerance` sd. */
void assert_skewed_moments(const bc_model *model, const double *thetas, size_t count,
                           double tolerance);

bc_sample_settings default_settings(bc_method method);
bc_laplace fitted_laplace(const bc_data *data, bc_arena *arena);
bc_chains sampled(const bc_data *data, const bc_laplace *laplace,
                  const bc_sample_settings *settings, bc_arena *arena);
