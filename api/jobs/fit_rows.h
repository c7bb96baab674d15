/* What the jobs after a fit share: a posterior job's draws, and all rows of a dataset. */
#pragma once

#include "api/fields.h"
#include "api/saved_posterior.h"
#include "core/assess/census.h"

typedef struct {
    const char *fit, *dataset, *by;
    size_t draws;
} api_fit_request;

/* Entries of a field table, for the api_fit_request that is the member `on` of `request`. */
#define API_FIT_FIELDS(request)                                                                    \
    {"fit", API_TEXT, offsetof(request, on.fit), .required = true},                                \
        {"dataset", API_TEXT, .offset = offsetof(request, on.dataset)}, {                          \
        "draws", API_SIZE, offsetof(request, on.draws), .min = 25, .max = API_MOST_SAVED_DRAWS     \
    }
#define API_BY_FIELD(request)                                                                      \
    { "by", API_TEXT, .offset = offsetof(request, on.by) }

typedef enum {
    API_NEEDS_DENSITY,  /* any family */
    API_NEEDS_RESPONSE, /* a regression */
    API_NEEDS_MEANS     /* a regression, whose response another dataset may lack */
} api_fit_need;

typedef struct {
    const api_fit_request *request;
    const char *dataset;
    bool foreign; /* it is not known to be the fitted one */
    api_saved_posterior posterior;
    bc_data data;
    bc_census census;
    size_t *stratum_order; /* in which results list them */
    bc_fit_draws draws;
} api_fit_rows;

/* Opens the fit and the dataset, binds them, counts the rows, and repeats the fit's warnings. */
bc_status api_fit_rows_open(api_job *job, const api_fit_request *request, api_fit_need need,
                            api_fit_rows *rows, bc_error *error);
/* A loaded column of the bound table, named by the field at `pointer`. */
bc_status api_fit_rows_column(api_job *job, const api_fit_rows *rows, const char *name,
                              const char *pointer, const bc_column **column, bc_error *error);
/* Sets draws.count to the request's or else `usual`, within what the fit has and what fits when the
 * job keeps `width` numbers a draw. Gives the bytes of loading and summarising them. */
size_t api_fit_rows_count_draws(const api_job *job, api_fit_rows *rows, size_t usual, size_t width);
/* When the job runs: reads the draws, and gives the fields that every such result has. */
bc_status api_fit_rows_start(api_job *job, api_fit_rows *rows, json_t **result, bc_error *error);

/* A column's value: a number, a level's text, or null. */
json_t *api_column_value(const bc_column *column, double value);
/* An entry of a result, with `by` and `class` where there are several to tell apart. */
json_t *api_fit_rows_entry(const api_fit_rows *rows, size_t stratum, size_t outcome);
