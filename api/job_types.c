#include "api/job.h"

extern const api_job_type api_coreset_job, api_check_job, api_posterior_job, api_dpmm_job,
    api_predict_job;

const api_job_type *const api_job_types[] = {
#if __has_include("api/jobs/coreset.c")
    &api_coreset_job,
#endif
#if __has_include("api/jobs/check.c")
    &api_check_job,
#endif
#if __has_include("api/jobs/posterior.c")
    &api_posterior_job,
#endif
#if __has_include("api/jobs/dpmm.c")
    &api_dpmm_job,
#endif
#if __has_include("api/jobs/predict.c")
    &api_predict_job,
#endif
    NULL,
};
