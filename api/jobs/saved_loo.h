/* What a loo job keeps for comparisons, which may outlive its fit and its dataset. */
#pragma once

#include "api/job.h"
#include "core/assess/loo.h"

/* A sketch of which rows were scored, and on what. */
typedef struct {
    const char *rows;    /* a hash of their numbers and weights */
    const char *columns; /* for a model with no response, those that it describes; or "" */
    /* Σ u y and Σ u |y|, for a fixed random u in each row. */
    double response, response_size;
    const char *measure; /* "mass", "density", or "" where that is not known */
} api_loo_subject;

typedef struct {
    double weight, elpd;
} api_loo_record;

typedef struct api_loo_writer api_loo_writer;

bc_status api_loo_writer_open(api_job *job, const bc_model *model, api_loo_writer **writer,
                              bc_error *error);
void api_loo_writer_add(api_loo_writer *writer, const bc_loo_row *row);
/* Also after a failure, whose `status` it then gives back. */
bc_status api_loo_writer_close(api_loo_writer *writer, bc_status status, bc_error *error);

/* From the opened loo job `id`. The subject belongs to this job's arena. */
bc_status api_loo_load_subject(api_job *job, const char *id, api_loo_subject *subject,
                               bc_error *error);
bc_status api_loo_load_records(api_job *job, const char *id, size_t rows, bc_buffer *records,
                               bc_error *error);
