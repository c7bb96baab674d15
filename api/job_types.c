#include "api/job.h"

extern const api_job_type api_coreset_job, api_check_job, api_posterior_job, api_dpmm_job,
    api_predict_job, api_loo_job, api_compare_job, api_effects_job, api_predictive_check_job;

const api_job_type *const api_job_types[] = {
    &api_coreset_job,          &api_check_job, &api_posterior_job, &api_dpmm_job,
    &api_predict_job,          &api_loo_job,   &api_compare_job,   &api_effects_job,
    &api_predictive_check_job, NULL,
};
