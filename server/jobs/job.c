#include "server/jobs/job.h"

#include "api/problem.h"
#include "server/base/log.h"

#include <math.h>
#include <stdlib.h>

static bool proceed(bc_monitor *monitor) {
    jobs_job *job = (jobs_job *)monitor;
    if (job->cancelled || job->queue->stopping || jobs_host_has_lost_pages(&job->host)) {
        return false;
    }
    jobs_note_age(job);
    jobs_permit_yield(&job->queue->options.pool->permits);
    return true;
}

static void progress(bc_monitor *monitor, const char *stage, double fraction) {
    jobs_job *job = (jobs_job *)monitor;
    pthread_mutex_lock(&job->queue->mutex);
    if (job->status.state == STORE_RUNNING) {
        job->status.stage = stage;
        job->status.fraction = fmin(fmax(job->status.fraction, fraction), 1);
    }
    pthread_mutex_unlock(&job->queue->mutex);
}

jobs_job *jobs_job_new(jobs_queue *queue, const char *id) {
    jobs_job *job = malloc(sizeof *job);
    server_meter *meter = job ? server_meter_new() : NULL;
    if (!meter) {
        free(job);
        return NULL;
    }
    *job = (jobs_job){.monitor = {proceed, progress},
                      .queue = queue,
                      .meter = meter,
                      .created_at = server_timestamp_now(),
                      .status = {.state = STORE_QUEUED, .stage = "queued"},
                      .references = 1,
                      .drive = {.run = jobs_job_drive, .context = job}};
    snprintf(job->id.text, sizeof job->id.text, "%s", id);
    jobs_host_init(&job->host, queue->options.store, job->id.text);
    return job;
}

void jobs_job_unprepare(jobs_job *job) {
    if (job->prepared) {
        api_job_free(job->prepared);
        job->prepared = NULL;
    }
}

void jobs_job_release(jobs_job *job) {
    if (--job->references > 0) {
        return;
    }
    jobs_job_unprepare(job);
    jobs_host_free(&job->host);
    json_decref(job->spec);
    json_decref(job->request);
    server_meter_release(job->meter);
    free(job);
}

static json_t *time_or_null(const server_timestamp *time) {
    return time->text[0] ? json_string(time->text) : json_null();
}

json_t *jobs_progress_document(const jobs_status *status) {
    json_t *document = json_object();
    api_set(&document, "stage", json_string(status->stage));
    api_set(&document, "fraction", json_real(status->fraction));
    return document;
}

json_t *jobs_job_document(const jobs_job *job, const jobs_status *status, const bc_error *failure) {
    json_t *document = json_object();
    api_set(&document, "id", json_string(job->id.text));
    api_set(&document, "type", json_incref(json_object_get(job->spec, "type")));
    api_set(&document, "state", json_string(store_state_names[status->state]));
    api_set(&document, "spec", json_incref(job->spec));
    if (job->request) {
        api_set(&document, "request", json_incref(job->request));
    }
    api_set(&document, "progress", jobs_progress_document(status));
    api_set(&document, "error", failure ? api_problem(failure) : json_null());
    api_set(&document, "created_at", time_or_null(&job->created_at));
    api_set(&document, "started_at", time_or_null(&status->started_at));
    api_set(&document, "finished_at", time_or_null(&status->finished_at));
    return document;
}

static jobs_status moved_to(jobs_status status, store_state state) {
    status.state = state;
    if (state == STORE_QUEUED) {
        return (jobs_status){.state = state, .stage = "queued"};
    }
    if (state == STORE_RUNNING) {
        status.started_at = server_timestamp_now();
        status.stage = "starting";
        return status;
    }
    status.finished_at = server_timestamp_now();
    if (state == STORE_SUCCEEDED) {
        status.stage = "done";
        status.fraction = 1;
    }
    return status;
}

static void announce_end(const jobs_job *job, store_state state, double seconds, size_t granted,
                         const bc_error *failure) {
    const jobs_queue *queue = job->queue;
    const char *type = json_string_value(json_object_get(job->spec, "type"));
    char cause[sizeof(server_escaped) + 64] = "";
    if (failure) {
        snprintf(cause, sizeof cause, " code=%s detail=\"%s\"", api_problem_code(failure->status),
                 server_escape(failure->detail).text);
    }
    server_log("job",
               "id=%s type=%s state=%s seconds=%.3f memory_least=%zu memory_granted=%zu "
               "memory_peak=%zu%s",
               job->id.text, type ? type : "", store_state_names[state], seconds, job->least_memory,
               granted, server_meter_peak(job->meter), cause);
    if (queue->on_end) {
        queue->on_end(queue->on_end_context);
    }
}

bc_status jobs_job_record(jobs_job *job, store_state state, const json_t *result,
                          const bc_error *failure, bc_error *error) {
    jobs_queue *queue = job->queue;
    pthread_mutex_lock(&queue->mutex);
    job->writers++;
    jobs_status next = moved_to(job->status, state);
    /* jansson reads a shared value's count of references before it adds to it atomically. */
    json_auto_t *document = jobs_job_document(job, &next, failure);
    pthread_mutex_unlock(&queue->mutex);

    store_job record = {
        .id = job->id.text, .state = state, .document = document, .crashes = job->crashes};
    bc_status status = document ? store_job_update(queue->options.store, &record, result, error)
                                : BC_FAIL_MEMORY(error);

    bool ended = status == BC_OK && state > STORE_RUNNING;
    pthread_mutex_lock(&queue->mutex);
    job->writers--;
    double seconds = job->place == JOBS_DRIVEN ? server_now() - job->driven_since : 0;
    size_t granted = job->memory;
    if (status == BC_OK && job->status.state <= STORE_RUNNING) {
        job->status = next;
    }
    if (ended) {
        queue->figures.ended[state]++;
        queue->figures.run_seconds += seconds;
    }
    pthread_mutex_unlock(&queue->mutex);
    if (ended) {
        announce_end(job, state, seconds, granted, failure);
    }
    return status;
}
