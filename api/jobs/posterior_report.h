/* What a posterior job says about its draws. */
#pragma once

#include "api/job.h"
#include "core/infer/diagnostics.h"
#include "core/infer/sample.h"

typedef struct {
    const bc_model *model;
    const bc_sample_settings *settings;
    bc_chains draws;
    double *values;             /* [draw × model->names], in the data's units */
    bc_draw_summary *summaries; /* [model->names] */
    size_t divergences;
    bool flat;                 /* the posterior is, without end */
    bool lacks_digits;         /* the Laplace draws' Gaussian does */
    double misfit;             /* of Laplace draws, as bc_laplace_misfit gives it */
    const double *higher_mode; /* [model->names], at one that the chains missed; or NULL */
} api_posterior_report;

/* draws.csv, and chain-N.csv in Stan's format. Progress moves from `progress_from` to 1. */
bc_status api_posterior_write_files(api_job *job, const api_posterior_report *report,
                                    double progress_from, bc_error *error);

/* Adds to the job's warnings where there is cause. */
void api_warn_of_chains(api_job *job, const api_posterior_report *report);
