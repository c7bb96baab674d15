/* Summaries of draws, as results give them. */
#pragma once

#include "api/fields.h"
#include "core/infer/diagnostics.h"

#define API_DEFAULT_INTERVAL 0.9
/* An entry of a field table, for the member of `request` with this name. */
#define API_INTERVAL_FIELD(request)                                                                \
    { "interval", API_NUMBER, offsetof(request, interval), .min = 0.01, .max = 0.999 }

/* Adds `mean`, `sd`, `lower`, `upper` and `p_positive`. */
void api_set_summary(json_t **object, const bc_draw_summary *summary);
/* A list of summaries with their names, quantiles and diagnostics. */
json_t *api_parameter_summaries(const bc_strings *names, const bc_draw_summary *summaries);
/* As api_number, but a whole number is written without a point. */
json_t *api_count(double value);
