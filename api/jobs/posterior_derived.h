/* A posterior job's `derived`: named expressions of its parameters. */
#pragma once

#include "api/jobs/posterior_report.h"
#include "core/assess/derived.h"

typedef struct {
    bc_strings names;
    bc_derived *items;
} api_derived;

/* `object` is the request's, or NULL. */
bc_status api_derived_read(api_job *job, const json_t *object, const bc_model *model,
                           api_derived *derived, bc_error *error);
/* Sets the result's `derived`, if there are any. */
bc_status api_derived_add(api_job *job, const api_derived *derived,
                          const api_posterior_report *report, double interval, json_t **result,
                          bc_error *error);
