/* stan.json: a coreset's rows and weights, and every number and name of its model. */
#pragma once

#include "api/saved_coreset.h"

bc_status api_write_stan_data(api_job *job, const api_saved_coreset *coreset, bc_error *error);
