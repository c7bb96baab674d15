/* A job from request to result, with no knowledge of HTTP, queues or folders. A job type is one
 * file, and one entry in job_types.c. One thread uses a job at a time. */
#pragma once

#include "api/dataset.h"
#include "api/json.h"
#include "core/base/buffer.h"
#include "core/base/runtime.h"

#include <stdio.h>

/* What the server lends to one job. What is opened stays open until the job is freed, and cannot
 * be deleted while the job is queued or running. */
typedef struct api_host {
    /* BC_ERR_NOT_FOUND if there is none. */
    bc_status (*open_dataset)(struct api_host *self, const char *id, const api_dataset **dataset,
                              bc_error *error);
    /* Borrowed references to a job's spec and result. BC_ERR_NOT_FOUND if there is none, and
     * BC_ERR_CONFLICT unless it succeeded. */
    bc_status (*open_job)(struct api_host *self, const char *id, const json_t **spec,
                          const json_t **result, bc_error *error);
    /* Appends a file of an opened job to `contents`. */
    bc_status (*read_file)(struct api_host *self, const char *job, const char *name,
                           bc_buffer *contents, bc_error *error);
    /* A new file of this job, while it runs. `close_file` reports any write that failed. */
    bc_status (*create_file)(struct api_host *self, const char *name, FILE **file, bc_error *error);
    bc_status (*close_file)(struct api_host *self, FILE *file, bc_error *error);
} api_host;

/* Where a CSV file had text escaped, the unescaped file is stored under its name and this. */
#define API_RAW_SUFFIX ".raw"

typedef struct api_job api_job;

typedef struct {
    const char *name;
    /* Refuses all that can be known before running. Sets spec, memory and state. */
    bc_status (*prepare)(api_job *job, const json_t *request, bc_error *error);
    /* Writes the files, and gives the result's own fields, with "rows" and "resolved". */
    bc_status (*run)(api_job *job, json_t **result, bc_error *error);
} api_job_type;

/* Ends with NULL. */
extern const api_job_type *const api_job_types[];

struct api_job {
    const api_job_type *type;
    api_host *host;
    const bc_runtime *runtime; /* of the call in progress: keep no copy from prepare to run */
    const char *id;            /* while it runs */
    bc_arena arena;
    json_t *request; /* kept, so that parsed fields may point into it */
    json_t *spec;    /* the request with its defaults */
    const api_dataset *dataset;
    /* Bytes beyond the mapped columns: the least that it can run in, and what it would use. */
    size_t least_memory, wanted_memory;
    const char *memory_advice;  /* what needs less, as "fewer draws" */
    bc_strings warnings, files; /* in `arena` */
    void *state;                /* the type's own, in `arena` */
    double prepare_seconds;
};

/* Checks a request, which may read every row of its dataset. The runtime's budget is the most that
 * any job may have. On failure there is no job to free. */
bc_status api_job_prepare(json_t *request, api_host *host, const bc_runtime *runtime, api_job **job,
                          bc_error *error);
/* Runs it once, with a budget from least_memory up. Gives a new reference to the whole result. */
bc_status api_job_run(api_job *job, const char *id, const bc_runtime *runtime, json_t **result,
                      bc_error *error);
void api_job_free(api_job *job);

/* For job types. */

/* Sets job->dataset from the id at `pointer` in the request. */
bc_status api_job_open_dataset(api_job *job, const char *pointer, const char *id, bc_error *error);
/* Opens the succeeded job whose id is at `pointer`. `types` ends with NULL. */
bc_status api_job_open_parent(api_job *job, const char *pointer, const char *id,
                              const char *const *types, const json_t **spec, const json_t **result,
                              bc_error *error);
/* Adds the warnings of an earlier job's result, each after `prefix`. */
void api_job_repeat_warnings(api_job *job, const json_t *result, const char *prefix);
