#pragma once

#include "api/job.h"
#include "core/infer/laplace.h"

/* Names the coefficients that a default prior decides, with the cause. `posterior` is of all rows.
 */
bc_status api_warn_of_priors(api_job *job, const bc_model *model, const bc_laplace *posterior,
                             bc_error *error);
/* For the model of a stored coreset. */
void api_warn_of_former_priors(api_job *job, const bc_model *model);
