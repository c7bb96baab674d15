/* What a comparison says of single parameters. A little mass far away has a small KL, and yet ruins
 * a mean, a standard deviation or a quantile. Each is given as the KL between two Gaussians that
 * differ by as much. */
#pragma once

#include "core/select/verdict.h"

/* The largest from one parameter's two means and standard deviations. */
double bc_moments_kl(const bc_comparison *comparison, size_t dimension);
/* The largest from a 5%, 50% or 95% quantile in the data's units, of any value but a group's
 * effects. A standard deviation is taken as the 90% interval over 3.29. */
bc_status bc_quantiles_kl(const bc_comparison *comparison, const bc_model *model, double *kl,
                          bc_error *error);
