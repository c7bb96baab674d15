/* A posterior's verdict: whether its rows stand for all rows, and its draws for those rows. */
#pragma once

#include "api/jobs/posterior_report.h"
#include "core/select/verdict.h"

/* Opens the dataset of the coreset job with this spec, as the model's rows. If it was deleted,
 * `all_rows` has no binding. */
bc_status api_open_all_rows(api_job *job, const json_t *coreset_spec, const bc_model *model,
                            bc_data *all_rows, bc_error *error);
/* Sets the result's "kl" and "quality", and warns unless the coreset's verdict is good. */
bc_status api_judge_coreset(api_job *job, const json_t *coreset_result, const bc_data *coreset,
                            const bc_data *all_rows, const bc_chains *draws, bc_verdict *verdict,
                            json_t **result, bc_error *error);
/* The bytes that this needs, for `count` draws. */
size_t api_verdict_memory(const bc_data *all_rows, size_t count);

/* The verdict on the rows, or unverified if the draws may misstate their posterior. It warns why.
 */
bc_verdict api_judge_draws(api_job *job, const api_posterior_report *report, bc_verdict of_rows);
