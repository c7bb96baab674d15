/* What a posterior job keeps for prediction, which may outlive its dataset and its coreset. */
#pragma once

#include "api/model.h"

/* More draws than this are thinned evenly. */
enum { API_MOST_SAVED_DRAWS = 4000 };

typedef struct {
    const bc_model *model;
    const double *thetas;
    size_t draws;
} api_saved_posterior;

bc_status api_posterior_save(api_job *job, const api_saved_posterior *posterior, bc_error *error);
/* From the opened posterior job `id`, into this job's arena. The first leaves `thetas` NULL, so a
 * queued job holds little. The second reads `draws` of them, evenly spaced. */
bc_status api_posterior_load(api_job *job, const char *id, api_saved_posterior *posterior,
                             bc_error *error);
bc_status api_posterior_load_draws(api_job *job, const char *id, size_t draws,
                                   api_saved_posterior *posterior, bc_error *error);
