/* A dpmm job's request. */
#pragma once

#include "api/job.h"
#include "core/cluster/dpmm.h"
#include "core/cluster/repeats.h"

typedef struct {
    bc_data data; /* set its runtime before use */
    bc_dpmm_settings settings;
    bool responsibilities;
    bc_repeats repeats; /* not set by api_dpmm_request_read */
} api_dpmm_request;

/* Opens the dataset, binds its columns, and sets job->spec. */
bc_status api_dpmm_request_read(api_job *job, const json_t *object, api_dpmm_request *request,
                                bc_error *error);

/* By bc_covariance; ends with NULL. */
extern const char *const api_covariance_names[];
