#include "server/base/limits.h"
#include "server/base/log.h"
#include "server/jobs/job.h"

#include <stdlib.h>
#include <string.h>

/* A cancel is durable at once. Its reply waits this long at most for the work to stop as well. */
enum { CANCEL_WAIT_SECONDS = 10 };

/* Few young jobs run at once, so that a batch of short ones ends in order. Older ones leave them
 * room, so that a short job need not wait for them to end. */
enum { YOUNG_SECONDS = 1 };

/* This part of all memory is kept for small jobs: no job gets it for caches. */
enum { SMALL_SHARE = 16 };

/* A job that cannot have all that it wants leaves a quarter, so that small jobs still get in. */
bool jobs_grant(size_t least, size_t wanted, size_t available, size_t *grant) {
    *grant = bc_max(least, wanted <= available ? wanted : available - available / 4);
    return least <= available && (available > 0 || wanted == 0);
}

/* Under the mutex, as are all up to take_out. Only jobs that have not ended. */
static jobs_job *find(jobs_queue *queue, const char *id) {
    jobs_job *job;
    TAILQ_FOREACH(job, &queue->jobs, link) {
        if (job->status.state <= STORE_RUNNING && strcmp(job->id.text, id) == 0) {
            return job;
        }
    }
    return NULL;
}

/* Sets the job's grant, if there is room. `blocked` is the most that a job ahead waits for, or 0.
 * Those that pass it share the memory for small jobs, and only if it can start without that. */
static bool find_memory(jobs_job *job, size_t blocked) {
    const jobs_queue *queue = job->queue;
    size_t all = queue->options.max_memory, small = all / SMALL_SHARE;
    size_t available = all - queue->figures.memory, grant;
    size_t least = bc_min(bc_max(job->least_memory, 1), all);
    size_t for_caches = available > small ? available - small : 0;
    if (blocked) {
        available = blocked <= all - small ? bc_min(available, small - queue->passed_memory) : 0;
    }
    if (!jobs_grant(least, job->wanted_memory, available, &grant)) {
        return false;
    }
    job->memory = blocked ? least : bc_max(bc_min(grant, for_caches), least);
    job->passed = blocked > 0;
    return true;
}

/* Starts jobs in order of arrival. Small ones may pass one that waits for memory, but cannot starve
 * it. Of those that were running in a crash, one runs at a time: a second crash then names the
 * culprit. */
static void dispatch(jobs_queue *queue) {
    const jobs_options *options = &queue->options;
    bool suspect_ahead = false;
    size_t blocked = 0;
    jobs_job *job;
    TAILQ_FOREACH(job, &queue->jobs, link) {
        bool held_back = job->crashes > 0 && suspect_ahead;
        suspect_ahead |= job->crashes > 0;
        if (job->place != JOBS_WAITING || held_back) {
            continue;
        }
        if (queue->stopping || queue->figures.running == options->max_running ||
            queue->young == options->max_young) {
            return;
        }
        if (!find_memory(job, blocked)) {
            blocked = bc_max(blocked, bc_max(job->least_memory, 1));
            continue;
        }
        job->place = JOBS_DRIVEN;
        job->driven_since = server_now();
        job->young = true;
        queue->young++;
        queue->figures.queued--;
        queue->figures.running++;
        queue->figures.memory += job->memory;
        queue->passed_memory += job->passed ? job->memory : 0;
        server_threads_run(options->threads, &job->drive);
    }
}

static void end_youth(jobs_job *job) {
    job->queue->young -= atomic_exchange(&job->young, false);
}

static void start_waiting(jobs_job *job) {
    job->place = JOBS_WAITING;
    job->queue->figures.queued++;
}

/* The caller then releases the list's reference. */
static void take_out(jobs_job *job) {
    jobs_queue *queue = job->queue;
    if (job->place == JOBS_WAITING) {
        queue->figures.queued--;
    } else if (job->place == JOBS_DRIVEN) {
        queue->figures.running--;
        queue->figures.memory -= job->memory;
        queue->passed_memory -= job->passed ? job->memory : 0;
        end_youth(job);
    }
    job->place = JOBS_REMOVED;
    TAILQ_REMOVE(&queue->jobs, job, link);
    dispatch(queue);
    pthread_cond_broadcast(&queue->changed);
}

void jobs_note_age(jobs_job *job) {
    if (job->young && server_now() > job->driven_since + YOUNG_SECONDS) {
        pthread_mutex_lock(&job->queue->mutex);
        end_youth(job);
        dispatch(job->queue);
        pthread_mutex_unlock(&job->queue->mutex);
    }
}

void jobs_driver_done(jobs_job *job) {
    pthread_mutex_t *mutex = &job->queue->mutex;
    pthread_mutex_lock(mutex);
    take_out(job);
    pthread_mutex_unlock(mutex);
    jobs_job_release(job);
}

/* The job is listed before it is committed, so that whoever learns its id finds it. */
static bc_status enqueue(jobs_job *job, const store_submission *submission, jobs_receipt receipt,
                         bc_error *error) {
    jobs_queue *queue = job->queue;
    job->least_memory = job->prepared->least_memory;
    job->wanted_memory = job->prepared->wanted_memory;
    job->spec = json_deep_copy(job->prepared->spec);
    job->request = json_deep_copy(job->prepared->request);
    BC_TRY(api_built(job->request, error));
    json_auto_t *queued = jobs_job_document(job, &job->status, NULL);
    BC_TRY(api_built(queued, error));
    BC_TRY(receipt.write(receipt.context, queued, error));
    pthread_mutex_lock(&queue->mutex);
    TAILQ_INSERT_TAIL(&queue->jobs, job, link);
    job->references++;
    pthread_mutex_unlock(&queue->mutex);

    store_job record = {.id = job->id.text,
                        .document = queued,
                        .least_memory = job->least_memory,
                        .wanted_memory = job->wanted_memory};
    bc_status status = store_job_add(queue->options.store, &record, submission, error);

    pthread_mutex_lock(&queue->mutex);
    if (status == BC_OK && !job->cancelled) {
        start_waiting(job);
        dispatch(queue);
        if (job->place == JOBS_WAITING) {
            job->waited = true;
        }
    } else {
        take_out(job);
        job->references--;
    }
    pthread_mutex_unlock(&queue->mutex);
    return status;
}

static bc_status prepare_and_enqueue(jobs_queue *queue, json_t *request, const char *key,
                                     jobs_receipt receipt, bc_error *error) {
    store_id id;
    BC_TRY(store_new_id(STORE_JOB, &id, error));
    jobs_job *job = jobs_job_new(queue, id.text);
    if (!job) {
        return BC_FAIL_MEMORY(error);
    }
    store_submission submission = {key, request, &job->host.needs};
    bc_status status = jobs_job_prepare(job, request, error);
    if (status == BC_OK) {
        status = enqueue(job, &submission, receipt, error);
    }
    jobs_job_release(job);
    if (status == BC_ERR_CANCELLED) {
        return BC_FAIL(error, BC_ERR_BUSY, "The daemon is stopping. Submit the job again later.");
    }
    return status;
}

/* The catalogue's copy of a running job lacks its progress. */
static bc_status add_progress(jobs_queue *queue, json_t *document, bc_error *error) {
    const char *id = json_string_value(json_object_get(document, "id"));
    const char *state = json_string_value(json_object_get(document, "state"));
    if (!id || !state || strcmp(state, store_state_names[STORE_RUNNING]) != 0) {
        return BC_OK;
    }
    pthread_mutex_lock(&queue->mutex);
    const jobs_job *job = find(queue, id);
    jobs_status status = job ? job->status : (jobs_status){0};
    pthread_mutex_unlock(&queue->mutex);
    if (status.state == STORE_RUNNING &&
        json_object_set_new(document, "progress", jobs_progress_document(&status)) != 0) {
        return BC_FAIL_MEMORY(error);
    }
    return BC_OK;
}

static bc_status find_by_key(jobs_queue *queue, const json_t *request, const char *key,
                             jobs_receipt receipt, bool *found, bc_error *error) {
    json_auto_t *first = NULL;
    store_submission submission = {.key = key, .request = request};
    BC_TRY(store_job_by_key(queue->options.store, &submission, &first, error));
    BC_TRY(add_progress(queue, first, error));
    *found = first != NULL;
    return first ? receipt.write(receipt.context, first, error) : BC_OK;
}

bc_status jobs_submit(jobs_queue *queue, json_t *request, const char *key, jobs_receipt receipt,
                      bc_error *error) {
    bool found = false;
    BC_TRY(find_by_key(queue, request, key, receipt, &found, error));
    if (found) {
        return BC_OK;
    }
    pthread_mutex_lock(&queue->mutex);
    bool full = queue->figures.queued + queue->submitting >= queue->options.max_queue;
    queue->submitting += !full;
    pthread_mutex_unlock(&queue->mutex);
    if (full) {
        return BC_FAIL(error, BC_ERR_BUSY,
                       "The queue is full: --max-queue is %zu. Try again later, or cancel a job.",
                       queue->options.max_queue);
    }
    bc_status status = prepare_and_enqueue(queue, request, key, receipt, error);
    pthread_mutex_lock(&queue->mutex);
    queue->submitting--;
    pthread_mutex_unlock(&queue->mutex);
    if (status == BC_ERR_CONFLICT) { /* perhaps its twin was committed first */
        BC_TRY(find_by_key(queue, request, key, receipt, &found, error));
    }
    return found ? BC_OK : status;
}

bc_status jobs_get(jobs_queue *queue, const char *id, json_t **document, bc_error *error) {
    json_auto_t *stored = NULL;
    BC_TRY(store_get(queue->options.store, STORE_JOB, id, &stored, error));
    BC_TRY(add_progress(queue, stored, error));
    *document = json_incref(stored);
    return BC_OK;
}

bc_status jobs_list(jobs_queue *queue, const store_page *page, json_t **list, bc_error *error) {
    json_auto_t *stored = NULL;
    BC_TRY(store_list(queue->options.store, STORE_JOB, page, &stored, error));
    const json_t *items = json_object_get(stored, "items");
    for (size_t i = 0; i < json_array_size(items); i++) {
        BC_TRY(add_progress(queue, json_array_get(items, i), error));
    }
    *list = json_incref(stored);
    return BC_OK;
}

static void stop_cancelled(jobs_job *job) {
    jobs_queue *queue = job->queue;
    double deadline = server_now() + CANCEL_WAIT_SECONDS;
    pthread_mutex_lock(&queue->mutex);
    job->cancelled = true;
    if (job->place == JOBS_WAITING) {
        take_out(job);
        job->references--;
    }
    for (bool patient = true; patient && job->place == JOBS_DRIVEN;) {
        patient = server_wait_until(&queue->changed, &queue->mutex, deadline);
    }
    pthread_mutex_unlock(&queue->mutex);
}

bc_status jobs_cancel(jobs_queue *queue, const char *id, bc_error *error) {
    pthread_mutex_lock(&queue->mutex);
    jobs_job *job = find(queue, id);
    if (job) {
        job->references++;
    }
    pthread_mutex_unlock(&queue->mutex);
    if (!job) {
        return store_get(queue->options.store, STORE_JOB, id, NULL, error);
    }
    bc_status status = jobs_job_record(job, STORE_CANCELLED, NULL, NULL, error);
    if (status == BC_OK) {
        stop_cancelled(job);
    }
    jobs_job_release(job);
    return status == BC_ERR_CONFLICT ? BC_OK : status;
}

json_t *jobs_peek(jobs_queue *queue, const char *id) {
    pthread_mutex_lock(&queue->mutex);
    const jobs_job *job = find(queue, id);
    json_t *document = job && !job->writers ? jobs_job_document(job, &job->status, NULL) : NULL;
    pthread_mutex_unlock(&queue->mutex);
    return document;
}

bool jobs_is_active(jobs_queue *queue, const char *id) {
    pthread_mutex_lock(&queue->mutex);
    bool active = find(queue, id) != NULL;
    pthread_mutex_unlock(&queue->mutex);
    return active;
}

jobs_figures jobs_measure(jobs_queue *queue) {
    pthread_mutex_lock(&queue->mutex);
    jobs_figures figures = queue->figures;
    pthread_mutex_unlock(&queue->mutex);
    return figures;
}

static void read_time(const json_t *document, const char *key, server_timestamp *time) {
    const char *text = json_string_value(json_object_get(document, key));
    snprintf(time->text, sizeof time->text, "%s", text ? text : "");
}

/* A job that is still "running" was not stopped in good order: the daemon died under it. */
static bc_status count_crash(jobs_job *job, bc_error *error) {
    if (++job->crashes < SERVER_MAX_CRASHES) {
        server_log("recovered", "job=%s crashes=%d", job->id.text, job->crashes);
        return jobs_job_record(job, STORE_QUEUED, NULL, NULL, error);
    }
    bc_error failure;
    bc_error_set(&failure, BC_ERR_CRASHED, "", -1, "",
                 "The daemon died %d times while this job ran, so it is not run again. Look in the "
                 "system's log for the cause, such as a lack of memory, and submit it anew.",
                 job->crashes);
    job->status.stage = "unknown";
    return jobs_job_record(job, STORE_FAILED, NULL, &failure, error);
}

static bc_status recover(void *context, const store_job *record, bc_error *error) {
    jobs_queue *queue = context;
    jobs_job *job = jobs_job_new(queue, record->id);
    if (!job) {
        return BC_FAIL_MEMORY(error);
    }
    job->spec = json_incref(json_object_get(record->document, "spec"));
    job->request = json_incref(json_object_get(record->document, "request"));
    job->least_memory = record->least_memory;
    job->wanted_memory = record->wanted_memory;
    job->crashes = record->crashes;
    read_time(record->document, "created_at", &job->created_at);
    read_time(record->document, "started_at", &job->status.started_at);
    bc_status status = record->state == STORE_RUNNING ? count_crash(job, error) : BC_OK;
    if (status == BC_OK && job->status.state == STORE_QUEUED) {
        TAILQ_INSERT_TAIL(&queue->jobs, job, link);
        start_waiting(job);
    } else {
        jobs_job_release(job);
    }
    return status;
}

bc_status jobs_open(const jobs_options *options, jobs_queue **opened, bc_error *error) {
    jobs_queue *queue = malloc(sizeof *queue);
    if (!queue) {
        return BC_FAIL_MEMORY(error);
    }
    *queue = (jobs_queue){.options = *options,
                          .trimmed_at = server_now(),
                          .mutex = PTHREAD_MUTEX_INITIALIZER,
                          .changed = PTHREAD_COND_INITIALIZER};
    TAILQ_INIT(&queue->jobs);
    bc_status status = store_jobs_unfinished(options->store, recover, queue, error);
    if (status != BC_OK) {
        jobs_close(queue);
        return status;
    }
    *opened = queue;
    return BC_OK;
}

void jobs_start(jobs_queue *queue, void (*on_end)(void *context), void *context) {
    pthread_mutex_lock(&queue->mutex);
    queue->on_end = on_end;
    queue->on_end_context = context;
    dispatch(queue);
    pthread_mutex_unlock(&queue->mutex);
}

void jobs_stop(jobs_queue *queue) {
    queue->stopping = true;
    pthread_cond_broadcast(&queue->changed);
}

void jobs_close(jobs_queue *queue) {
    if (!queue) {
        return;
    }
    jobs_stop(queue);
    pthread_mutex_lock(&queue->mutex);
    while (queue->figures.running > 0) {
        pthread_cond_wait(&queue->changed, &queue->mutex);
    }
    pthread_mutex_unlock(&queue->mutex);
    for (jobs_job *job = TAILQ_FIRST(&queue->jobs), *next; job; job = next) {
        next = TAILQ_NEXT(job, link);
        jobs_job_release(job);
    }
    free(queue);
}
