/* The values to which an effects job sets its column. */
#pragma once

#include "api/jobs/fit_rows.h"
#include "core/assess/effects.h"

/* Fills `plan` but for its draws. `values` is the request's, or NULL for a factor's levels or else
 * a grid and the slope. The rows are bound again if their column lacks a level that the fit has. */
bc_status api_plan_effects(api_job *job, api_fit_rows *rows, const char *variable,
                           const json_t *values, bc_effects_plan *plan, bc_error *error);
