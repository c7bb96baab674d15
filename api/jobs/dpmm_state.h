/* What a dpmm job keeps for prediction, which may outlive its dataset. */
#pragma once

#include "api/job.h"
#include "core/cluster/labels.h"

typedef struct {
    const bc_model *model;
    bc_mixture mixture;
    bc_listing listing; /* once loaded, it has only the components */
} api_dpmm_state;

bc_status api_dpmm_state_save(api_job *job, const api_dpmm_state *state, bc_error *error);
/* From the opened dpmm job `id`, into this job's arena. It gives the same numbers as the fit. */
bc_status api_dpmm_state_load(api_job *job, const char *id, api_dpmm_state *state, bc_error *error);
