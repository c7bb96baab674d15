/* What a predictive check says in words. */
#pragma once

#include "api/model.h"

/* A sentence for each way in which the replicates miss the data, from the result's `statistics` and
 * `calibration`. NULL on failure. */
json_t *api_predictive_findings(const json_t *result, const bc_model *model);
