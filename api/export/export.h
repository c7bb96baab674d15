/* A coreset and its model, stated for Stan, brms, PyMC and NumPyro. */
#pragma once

#include "api/saved_coreset.h"

/* Writes stan.json, and the script of each tool that can state the model. `verdict` is the
 * quality's, as "good". A model with no parameters has no exports. */
bc_status api_write_exports(api_job *job, const api_saved_coreset *coreset, const char *verdict,
                            bc_error *error);
