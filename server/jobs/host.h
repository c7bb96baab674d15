/* What the store lends to one job: the datasets and jobs that it reads, and a folder to write in.
 * One thread uses a host at a time. */
#pragma once

#include "api/job.h"
#include "server/store/store.h"

typedef struct {
    api_host api;
    store *store;
    const bc_runtime *runtime; /* verifies datasets while the job computes */
    const char *job;           /* its id */
    bc_arena arena;
    bc_strings needs;             /* ids of all that it has opened */
    _Atomic uint64_t losses_seen; /* of store_losses: none of those were its own */
    struct jobs_opened *opened;
    struct jobs_written *written;
    bool has_folder;
} jobs_host;

void jobs_host_init(jobs_host *host, store *data, const char *job);
/* Reads its datasets again, and compares their checksums. */
bc_status jobs_host_verify(jobs_host *host, bc_error *error);
/* BC_ERR_CORRUPT if a dataset's files were cut short or written to since it opened them. */
bc_status jobs_host_check_unchanged(jobs_host *host, bc_error *error);
/* Cheap, and also for the threads that share in the job's work. */
bool jobs_host_has_lost_pages(jobs_host *host);
/* Closes the files that the job wrote, and makes them durable. */
bc_status jobs_host_sync(jobs_host *host, bc_error *error);
/* Removes them. */
void jobs_host_discard(jobs_host *host);
void jobs_host_free(jobs_host *host);
