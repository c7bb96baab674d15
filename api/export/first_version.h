/* The keys of version 1 of stan.json. There a column of X is one term, shifted and scaled, and the
 * default priors of its coefficients `theta` are independent. */
#pragma once

#include "api/export/data_writer.h"
#include "api/export/outline.h"

/* Those that the scripts' own keys do not cover. Where the default priors are not independent in
 * `theta`, `prior_sd` holds their marginal spreads. It is left out if that would move the
 * posterior, so that a program which reads it stops. */
bc_status api_put_first_version(api_data_writer *out, const api_outline *outline);
