/* The numbers with which the scripts sample group terms.
 *
 * Given the other parameters, the rows say about exp(pull · r - information · r² / 2) of an effect
 * r. The scripts sample z, which is r standardised by that and its prior together. So a level with
 * many rows is centred, and one with few is not. They also sample each intercept together with its
 * groups' mean effects, which the rows fix far better than either. Both are changes of variables:
 * the posterior is the same whatever these numbers are. */
#pragma once

#include "api/export/data_writer.h"
#include "api/export/outline.h"

/* Takes the mode of `beta`, and overwrites it. */
bc_status api_put_groups(api_data_writer *out, const api_outline *outline, double *beta);
