#include "api/job.h"

extern const api_job_type api_coreset_job, api_check_job, api_posterior_job, api_dpmm_job,
    api_predict_job;

const api_job_type *const api_job_types[] = {
    &api_coreset_job, &api_check_job, &api_posterior_job, &api_dpmm_job, &api_predict_job, NULL,
};
