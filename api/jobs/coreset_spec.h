/* A coreset request: read, checked against its model, and written back with its defaults. */
#pragma once

#include "api/model.h"
#include "core/select/algorithms.h"

/* Opens the dataset, fits the model, and sets job->spec. */
bc_status api_coreset_spec_read(api_job *job, const json_t *object, bc_data *data,
                                bc_coreset_settings *settings, bc_error *error);
