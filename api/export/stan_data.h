/* stan.json: a coreset's rows and weights, and every number and name of its model. Stan skips the
 * keys that start with an underscore, so those hold the names. */
#pragma once

#include "api/export/outline.h"

bc_status api_write_stan_data(api_job *job, const api_outline *outline, bc_error *error);
