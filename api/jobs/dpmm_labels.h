/* Files with a line for each row of job->dataset. A row that misses a value has NA. */
#pragma once

#include "api/jobs/dpmm_state.h"

typedef struct {
    const api_dpmm_state *fit;
    const bc_binding *binding; /* for prediction */
    bool responsibilities;     /* in place of the labels */
    /* Set by writing. */
    int64_t labelled;
    double log_density; /* the sum over those rows */
} api_dpmm_labels;

bc_status api_dpmm_labels_write(api_job *job, const char *name, api_dpmm_labels *labels,
                                bc_error *error);
