/* The verdict of a coreset's posterior, from its own draws. */
#pragma once

#include "api/job.h"
#include "core/infer/sample.h"

/* Opens the dataset of the coreset job with this spec, as the model's rows. If it was deleted,
 * `all_rows` has no binding. */
bc_status api_open_all_rows(api_job *job, const json_t *coreset_spec, const bc_model *model,
                            bc_data *all_rows, bc_error *error);
/* Sets the result's "verdict", "kl" and "quality", and warns unless the verdict is good. */
bc_status api_add_verdict(api_job *job, const json_t *coreset_result, const bc_data *coreset,
                          const bc_data *all_rows, const bc_chains *draws, json_t **result,
                          bc_error *error);
/* The bytes that this needs, for `count` draws. */
size_t api_verdict_memory(const bc_data *all_rows, size_t count);
