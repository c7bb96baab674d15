/* The `predict` job, where `fit` is a dpmm job. */
#pragma once

#include "api/job.h"

/* job->dataset and the job `fit` are open. Matches the columns, and sets the memory estimates. */
bc_status api_dpmm_predict_prepare(api_job *job, const char *fit, void **state, bc_error *error);
/* Writes predictions.csv, and gives the result's own fields, with "rows" and "resolved". */
bc_status api_dpmm_predict_run(api_job *job, void *state, json_t **result, bc_error *error);
