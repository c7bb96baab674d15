/* Whether counts vary more than their family allows. */
#pragma once

#include "core/model/pass.h"

/* Pearson's statistic at θ over its degrees of freedom, or NaN if there are none. For a family that
 * has `pearson`. */
bc_status bc_dispersion(const bc_data *data, const double *theta, double *dispersion,
                        bc_error *error);

extern const bc_pass_kind bc_dispersion_pass;
