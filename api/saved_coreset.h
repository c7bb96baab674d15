/* What a coreset job keeps for later jobs, which may outlive its dataset. */
#pragma once

#include "api/model.h"

typedef struct {
    const bc_model *model;
    bc_rows rows;
    const double *mode; /* of the full posterior; NULL for a model with no parameters */
} api_saved_coreset;

bc_status api_coreset_save(api_job *job, const api_saved_coreset *coreset, bc_error *error);
/* From the opened coreset job `id`, into this job's arena. */
bc_status api_coreset_load(api_job *job, const char *id, api_saved_coreset *coreset,
                           bc_error *error);
