/* What the store lends to one job: the datasets and jobs that it reads, and a folder to write in.
 * One thread uses a host at a time. */
#pragma once

#include "api/job.h"
#include "server/store/store.h"

typedef struct {
    api_host api;
    store *store;
    const bc_runtime *runtime; /* verifies datasets while the job is prepared */
    const char *job;           /* its id */
    bc_arena arena;
    bc_strings needs; /* ids of all that it has opened */
    struct jobs_opened *opened;
    struct jobs_written *written;
    bool has_folder;
} jobs_host;

void jobs_host_init(jobs_host *host, store *data, const char *job);
/* Closes the files that the job wrote, and makes them durable. */
bc_status jobs_host_sync(jobs_host *host, bc_error *error);
/* Removes them. */
void jobs_host_discard(jobs_host *host);
void jobs_host_free(jobs_host *host);
