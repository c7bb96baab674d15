/* What a result says of a fit: its quality, its dispersion, and their warnings. */
#pragma once

#include "api/job.h"
#include "core/select/quality.h"

/* It is for whoever takes the rows away, so a posterior does not repeat it. */
#define API_CORRECTED_WARNING                                                                      \
    "This coreset is corrected, so coreset.csv alone is not enough: its rows give the posterior "  \
    "only with their remainder. Use a posterior job or an exported model, which include it. For "  \
    "rows that suffice alone, use \"algorithm\": \"nnls\"."

/* By bc_verdict. */
extern const char *const api_verdicts[];

/* Sets the result's "quality", and warns of what it does not vouch for. */
bc_status api_add_quality(api_job *job, const bc_reference *reference, const bc_data *coreset,
                          const bc_quality *quality, double uniform_kl, json_t **result,
                          bc_error *error);
/* Where the family fixes the variance, sets the result's "dispersion" from all rows at θ, and warns
 * if it is above 1.5. */
bc_status api_add_dispersion(api_job *job, const bc_data *data, const double *theta,
                             json_t **result, bc_error *error);
