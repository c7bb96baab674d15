/* What a job keeps for its report, which may outlive its dataset. Each job calls one of the
 * api_plot_ functions that take a job, after its other listed files. */
#pragma once

#include "api/jobs/dpmm_state.h"
#include "api/jobs/posterior_report.h"
#include "core/infer/predict.h"

#define API_PLOTS_FILE "plots.json"
/* Listed but not stored: the server composes it from the job, its result and its plots. */
#define API_REPORT_FILE "report.html"

/* A sample of job->dataset, and the chosen rows, in the columns that the model reads. */
bc_status api_plot_coreset(api_job *job, const bc_data *data, const bc_rows *chosen,
                           bc_error *error);
/* A sample of job->dataset with its labels. `binding` is for prediction. */
bc_status api_plot_clusters(api_job *job, const api_dpmm_state *fit, const bc_binding *binding,
                            bc_error *error);
/* Thinned draws. `coreset` is the opened job that they are of, or NULL. */
bc_status api_plot_posterior(api_job *job, const api_posterior_report *report, const char *coreset,
                             bc_error *error);

/* The predictions for a sample of job->dataset, kept as they go by. */
typedef struct api_plot_predictions api_plot_predictions;

bc_status api_plot_predictions_begin(api_job *job, const bc_data *data,
                                     const bc_prediction *prediction, api_plot_predictions **kept,
                                     bc_error *error);
/* Rows come in ascending order, with the values that bc_predict gives. */
void api_plot_predictions_take(api_plot_predictions *kept, int64_t row, const double *values);
bc_status api_plot_predictions_finish(api_job *job, const api_plot_predictions *kept,
                                      bc_error *error);
