/* A host for jobs that keeps everything in memory. */
#pragma once

#include "api/job.h"

enum { FUZZ_MOST_FILES = 128 };

typedef struct fuzz_job {
    api_host host;
    const char *id;
    const api_dataset *dataset;
    json_t *spec, *result;
    struct {
        char name[64], *bytes;
        size_t size;
    } files[FUZZ_MOST_FILES];
    size_t file_count;
    struct fuzz_job *next;
} fuzz_job;

/* Any job can open the dataset "d", and the jobs that have been kept. */
fuzz_job fuzz_job_new(const char *id, const api_dataset *dataset);
void fuzz_job_keep(fuzz_job *job);
void fuzz_job_free(fuzz_job *job);
