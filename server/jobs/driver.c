/* A running job has a thread of its own, its driver, which may wait for the pool. */
#include "server/base/log.h"
#include "server/base/memory_limit.h"
#include "server/jobs/job.h"
#include "server/jobs/remote_executor.h"

#include <malloc.h>

enum { RETRY_SECONDS = 1, TRIM_SECONDS = 5 };

/* Takes a permit. Until leave_pool, what this thread allocates is the job's. */
static bc_status enter_pool(jobs_job *job, size_t budget, bc_runtime *runtime, bc_error *error) {
    jobs_pool *pool = job->queue->options.pool;
    server_meter_use(job->meter);
    *runtime = (bc_runtime){jobs_executor_new(pool), &job->monitor, budget};
    if (!runtime->executor) {
        server_meter_use(NULL);
        return BC_FAIL_MEMORY(error);
    }
    job->host.runtime = runtime;
    jobs_permit_acquire(&pool->permits);
    return BC_OK;
}

/* Whatever came of work on damaged rows, the damage is the outcome. */
static bc_status leave_pool(jobs_job *job, bc_runtime *runtime, bc_status status, bc_error *error) {
    bc_error damage;
    if (jobs_host_check_unchanged(&job->host, &damage) != BC_OK) {
        *error = damage;
        status = damage.status;
    }
    job->host.runtime = NULL;
    jobs_permit_release(&job->queue->options.pool->permits);
    jobs_executor_free(runtime->executor);
    server_meter_use(NULL);
    return status;
}

bc_status jobs_job_prepare(jobs_job *job, json_t *request, bc_error *error) {
    bc_runtime runtime;
    BC_TRY(enter_pool(job, job->queue->options.max_memory, &runtime, error));
    bc_status status = api_job_prepare(request, &job->host.api, &runtime, &job->prepared, error);
    return leave_pool(job, &runtime, status, error);
}

/* Only a run goes to workers. Preparing stays here, so that a submission never waits for one. */
static bc_status run_prepared(jobs_job *job, const bc_runtime *local, json_t **result,
                              bc_error *error) {
    const jobs_options *options = &job->queue->options;
    if (!options->dispatch) {
        return api_job_run(job->prepared, job->id.text, local, result, error);
    }
    jobs_remote_executor remote;
    bc_runtime runtime =
        jobs_remote_executor_init(&remote, local, options->dispatch, &options->pool->permits);
    bc_status status = api_job_run(job->prepared, job->id.text, &runtime, result, error);
    jobs_remote_executor_free(&remote);
    return status;
}

static bc_status compute(jobs_job *job, json_t **result, bc_error *error) {
    if (!job->prepared) {
        json_auto_t *request = json_deep_copy(job->spec);
        BC_TRY(api_built(request, error));
        BC_TRY(jobs_job_prepare(job, request, error));
    }
    bc_runtime runtime;
    BC_TRY(enter_pool(job, bc_max(job->memory, job->prepared->least_memory), &runtime, error));
    /* Its datasets were verified when it was submitted, which may be long ago. */
    bc_status status = job->waited ? jobs_host_verify(&job->host, error) : BC_OK;
    if (status == BC_OK) {
        status = run_prepared(job, &runtime, result, error);
    }
    return leave_pool(job, &runtime, status, error);
}

static bc_status run_to_success(jobs_job *job, bc_error *error) {
    json_auto_t *result = NULL;
    BC_TRY(jobs_job_record(job, STORE_RUNNING, NULL, NULL, error));
    BC_TRY(compute(job, &result, error));
    BC_TRY(jobs_host_sync(&job->host, error));
    return jobs_job_record(job, STORE_SUCCEEDED, result, NULL, error);
}

/* A failure is shown only once it is durable, so this keeps trying until the daemon stops. */
static void record_failure(jobs_job *job, const bc_error *failure) {
    jobs_queue *queue = job->queue;
    for (int attempt = 1;; attempt++) {
        bc_error error;
        bc_status status = jobs_job_record(job, STORE_FAILED, NULL, failure, &error);
        if (status == BC_OK || status == BC_ERR_CONFLICT || queue->stopping) {
            return;
        }
        if (attempt == 1) {
            server_log("warning", "job=%s detail=\"Its failure is not recorded yet. %s\"",
                       job->id.text, server_escape(error.detail).text);
            job->monitor.progress(&job->monitor, "waiting for the store", 0);
            continue;
        }
        pthread_mutex_lock(&queue->mutex);
        server_wait_until(&queue->changed, &queue->mutex, server_now() + RETRY_SECONDS);
        pthread_mutex_unlock(&queue->mutex);
    }
}

/* glibc keeps what is freed in the middle of its heaps, so a busy daemon would creep up to the sum
 * of their peaks. Not after every job, because the next one must fault those pages in again. */
static void return_free_memory(jobs_queue *queue) {
    double now = server_now(), last = queue->trimmed_at;
    if (now > last + TRIM_SECONDS &&
        atomic_compare_exchange_strong(&queue->trimmed_at, &last, now)) {
        malloc_trim(0);
    }
}

void jobs_job_drive(void *context) {
    jobs_job *job = context;
    bc_error failure, ignored;
    bc_status status = run_to_success(job, &failure);
    if (status != BC_OK) {
        jobs_host_discard(&job->host);
        if (status == BC_ERR_CANCELLED && job->queue->stopping) {
            /* If this fails, the next daemon counts a crash and still runs the job. */
            (void)jobs_job_record(job, STORE_QUEUED, NULL, NULL, &ignored);
        } else if (!job->cancelled) {
            server_explain_memory(&failure);
            record_failure(job, &failure);
        }
    }
    jobs_job_unprepare(job);
    return_free_memory(job->queue);
    jobs_driver_done(job);
}
