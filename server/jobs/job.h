/* The queue's inside. Only for server/jobs. */
#pragma once

#include "server/base/clock.h"
#include "server/base/meter.h"
#include "server/jobs/host.h"
#include "server/jobs/jobs.h"

typedef struct {
    store_state state;
    server_timestamp started_at, finished_at; /* "" until then */
    const char *stage;
    double fraction;
} jobs_status;

typedef struct jobs_job {
    bc_monitor monitor;
    jobs_queue *queue;
    store_id id;
    atomic_size_t references;
    atomic_bool cancelled;
    atomic_bool young; /* in its first second of running; changed under the queue's mutex */
    server_meter *meter;
    /* Fixed once it is in the queue's list. */
    json_t *spec, *request; /* the request is NULL if the store did not keep it */
    server_timestamp created_at;
    size_t least_memory, wanted_memory;
    int crashes;

    /* Under the queue's mutex. */
    jobs_status status;
    enum { JOBS_SUBMITTING, JOBS_WAITING, JOBS_DRIVEN, JOBS_REMOVED } place;
    size_t writers; /* while there are any, the catalogue may be ahead of `status` */
    size_t memory;  /* its grant */
    bool passed;    /* it started ahead of a job that waited for memory */
    double driven_since;
    TAILQ_ENTRY(jobs_job) link;

    /* For the thread that submits it, and then its driver. */
    jobs_host host;
    api_job *prepared; /* NULL after a restart */
    bool waited;       /* in the queue, after it was prepared */
    server_call drive;
} jobs_job;

struct jobs_queue {
    jobs_options options;
    void (*on_end)(void *context);
    void *on_end_context;
    atomic_bool stopping;
    _Atomic double trimmed_at;
    /* Never held while waiting for the disk, because the loop thread takes it. */
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    TAILQ_HEAD(, jobs_job) jobs; /* oldest first */
    size_t submitting, young;
    size_t passed_memory; /* granted to the jobs that passed another */
    jobs_figures figures;
};

/* job.c: one job. */

/* With one reference, or NULL. */
jobs_job *jobs_job_new(jobs_queue *queue, const char *id);
/* Drops a reference. Not under the mutex. */
void jobs_job_release(jobs_job *job);
/* `failure` may be NULL. */
json_t *jobs_job_document(const jobs_job *job, const jobs_status *status, const bc_error *failure);
json_t *jobs_progress_document(const jobs_status *status);
/* Moves the job to `state`, first in the catalogue and then in memory. BC_ERR_CONFLICT if it has
 * ended. Not under the mutex. */
bc_status jobs_job_record(jobs_job *job, store_state state, const json_t *result,
                          const bc_error *failure, bc_error *error);

/* driver.c: a job's numerical work. */

bc_status jobs_job_prepare(jobs_job *job, json_t *request, bc_error *error);
/* Frees what that made, if anything. */
void jobs_job_unprepare(jobs_job *job);
/* Runs the job that is `context` on this thread, and records its end. */
void jobs_job_drive(void *context);

/* queue.c */

/* The driver's last act: gives up the job's place, its memory and the queue's reference. */
void jobs_driver_done(jobs_job *job);
/* For a running job's checkpoints, on any thread: after its first second, lets another job in. */
void jobs_note_age(jobs_job *job);
/* How much memory a job gets when `available` is free. False if it must wait. */
bool jobs_grant(size_t least, size_t wanted, size_t available, size_t *grant);
