/* Models to and from JSON. */
#pragma once

#include "api/job.h"
#include "core/model/data.h"

/* Reads the request's `model` object, at "/model", into `arena`. Text points into the JSON. */
bc_status api_model_spec_read(const json_t *object, bc_arena *arena, bc_model_spec *spec,
                              bc_error *error);
/* The same for a model that a saved job holds, which may be of bc_points_family. */
bc_status api_model_spec_read_saved(const json_t *object, bc_arena *arena, bc_model_spec *spec,
                                    const bc_family **family, bc_error *error);
/* With its defaults, and only the fields that its family takes. */
json_t *api_model_spec_write(const bc_model_spec *spec);

/* Reads `object`, fits it to job->dataset and binds it, all in the job's arena, and adds to the
 * job's warnings. `drop_missing` is the job's "missing": "drop". Set data->runtime before use. */
bc_status api_model_prepare(api_job *job, const json_t *object, bool drop_missing, bc_data *data,
                            bc_error *error);

/* The result's `resolved`: columns, levels, scaling, priors, the positive class. */
json_t *api_model_resolved(const bc_model *model);

/* A fitted model, whole and versioned, for a job's state or a worker. The restored model gives the
 * same numbers, belongs to `arena`, and keeps no pointer into `saved`. Also for bc_points_family.
 */
json_t *api_model_save(const bc_model *model);
bc_status api_model_restore(const json_t *saved, bc_arena *arena, const bc_model **model,
                            bc_error *error);
