/* A steep row is one whose predictor the posterior leaves very uncertain, as a wild value does. It
 * can have no curvature at the mode and still cut off a tail, which a few draws may all miss. */
#pragma once

#include "core/infer/draws.h"

/* Sets the sums of at least four draws of a regression, and looks for steep rows meanwhile. */
bc_status bc_sums_and_steep_rows(const bc_data *data, const double *mode, bc_draws *draws,
                                 bool *steep, bc_error *error);

extern const bc_pass_kind bc_steep_rows_pass;
