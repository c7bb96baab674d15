#include "server/jobs/host.h"

#include "server/store/dataset_files.h"
#include "server/store/lost_pages.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

struct jobs_opened {
    store_id id;
    api_dataset *dataset;
    uint64_t stamp; /* of a dataset's folders, from before it was verified */
    json_t *document, *result;
    struct jobs_opened *next;
};

struct jobs_written {
    FILE *file;
    int descriptor;
    int failure; /* the errno of the first write that failed, which a stream would forget */
    struct jobs_written *next;
};

static bc_status add_opened(jobs_host *host, const char *id, bc_error *error) {
    struct jobs_opened *opened = BC_NEW(&host->arena, struct jobs_opened, 1);
    bc_strings_add(&host->needs, &host->arena, "%s", id);
    BC_TRY(bc_arena_status(&host->arena, error));
    snprintf(opened->id.text, sizeof opened->id.text, "%s", id);
    opened->next = host->opened;
    host->opened = opened;
    return BC_OK;
}

static uint64_t stamp_of(const jobs_host *host, const api_dataset *dataset) {
    const bc_strings *ids = store_dataset_ids(dataset);
    uint64_t stamp = 0;
    for (size_t i = 0; i < ids->count; i++) {
        stamp += store_folder_stamp(host->store, STORE_DATASET, ids->items[i]);
    }
    return stamp;
}

static bc_status open_dataset(api_host *self, const char *id, const api_dataset **dataset,
                              bc_error *error) {
    jobs_host *host = (jobs_host *)self;
    /* A job may do without a dataset that is gone, and must not then be said to need it. */
    BC_TRY(store_get(host->store, STORE_DATASET, id, NULL, error));
    BC_TRY(add_opened(host, id, error));
    BC_TRY(store_get(host->store, STORE_DATASET, id, &host->opened->document, error));
    api_dataset *files = NULL;
    bc_status status =
        store_dataset_open(store_folder(host->store, STORE_DATASET, id).text, &files, error);
    if (status != BC_OK) {
        /* It is not damaged if it was deleted meanwhile. */
        BC_TRY(store_get(host->store, STORE_DATASET, id, NULL, error));
        return status;
    }
    host->opened->stamp = stamp_of(host, files);
    files->name = json_string_value(json_object_get(host->opened->document, "name"));
    *dataset = host->opened->dataset = files;
    return BC_OK;
}

static bc_status open_job(api_host *self, const char *id, const json_t **spec,
                          const json_t **result, bc_error *error) {
    jobs_host *host = (jobs_host *)self;
    BC_TRY(store_get(host->store, STORE_JOB, id, NULL, error)); /* as for a dataset */
    BC_TRY(add_opened(host, id, error));
    BC_TRY(store_job_result(host->store, id, &host->opened->result, error));
    BC_TRY(store_get(host->store, STORE_JOB, id, &host->opened->document, error));
    *spec = json_object_get(host->opened->document, "spec");
    *result = host->opened->result;
    return BC_OK;
}

static bc_status read_file(api_host *self, const char *job, const char *name, bc_buffer *contents,
                           bc_error *error) {
    jobs_host *host = (jobs_host *)self;
    return store_job_file_read(host->store, job, name, contents, error);
}

static ssize_t write_stream(void *context, const char *bytes, size_t size) {
    struct jobs_written *written = context;
    size_t done = 0;
    while (done < size && !written->failure) {
        ssize_t count = write(written->descriptor, bytes + done, size - done);
        written->failure = count < 0 && errno != EINTR ? errno : 0;
        done += count > 0 ? (size_t)count : 0;
    }
    return (ssize_t)done;
}

static bc_status create_file(api_host *self, const char *name, FILE **file, bc_error *error) {
    jobs_host *host = (jobs_host *)self;
    struct jobs_written *written = BC_NEW(&host->arena, struct jobs_written, 1);
    BC_TRY(bc_arena_status(&host->arena, error));
    if (!host->has_folder) {
        BC_TRY(store_folder_create(host->store, STORE_JOB, host->job, error));
        host->has_folder = true;
    }
    int descriptor = store_job_file(host->store, host->job, name, O_WRONLY | O_CREAT | O_TRUNC);
    if (descriptor < 0) {
        return store_fail_errno(error, "create a job's file");
    }
    *file = fopencookie(written, "w", (cookie_io_functions_t){.write = write_stream});
    if (!*file) {
        close(descriptor);
        return BC_FAIL_MEMORY(error);
    }
    *written = (struct jobs_written){*file, descriptor, 0, host->written};
    host->written = written;
    return BC_OK;
}

/* Only starts the file on its way to the disk. Syncing all files together at the end lets the file
 * system commit its journal once, and not while the job holds a permit. */
static bc_status close_file(api_host *self, FILE *file, bc_error *error) {
    const struct jobs_written *written = ((jobs_host *)self)->written;
    while (written->file != file) {
        written = written->next;
    }
    if (fflush(file) != 0 || written->failure) {
        errno = written->failure;
        return store_fail_errno(error, "write a job's file");
    }
    sync_file_range(written->descriptor, 0, 0, SYNC_FILE_RANGE_WRITE);
    return BC_OK;
}

void jobs_host_init(jobs_host *host, store *data, const char *job) {
    *host = (jobs_host){.api = {open_dataset, open_job, read_file, create_file, close_file},
                        .store = data,
                        .job = job,
                        .losses_seen = store_losses()};
}

static bc_status verify(const jobs_host *host, const struct jobs_opened *opened, bc_error *error) {
    bc_status status = store_dataset_recheck(opened->dataset, host->runtime, error);
    if (status != BC_OK) {
        /* It is not damaged if it was deleted while the job was being submitted. */
        BC_TRY(store_get(host->store, STORE_DATASET, opened->id.text, NULL, error));
    }
    return status;
}

bc_status jobs_host_verify(jobs_host *host, bc_error *error) {
    for (const struct jobs_opened *opened = host->opened; opened; opened = opened->next) {
        BC_TRY(opened->dataset ? verify(host, opened, error) : BC_OK);
    }
    return BC_OK;
}

static const char *loser(jobs_host *host) {
    uint64_t seen = host->losses_seen, losses = store_losses();
    if (seen == losses) {
        return NULL;
    }
    for (const struct jobs_opened *opened = host->opened; opened; opened = opened->next) {
        const bc_strings *ids = opened->dataset ? store_dataset_ids(opened->dataset) : NULL;
        for (size_t i = 0; ids && i < ids->count; i++) {
            if (store_has_lost_pages(ids->items[i], seen)) {
                return opened->id.text;
            }
        }
    }
    host->losses_seen = losses;
    return NULL;
}

bool jobs_host_has_lost_pages(jobs_host *host) {
    return loser(host) != NULL;
}

bc_status jobs_host_check_unchanged(jobs_host *host, bc_error *error) {
    const char *lost = loser(host);
    if (lost) {
        return BC_FAIL(error, BC_ERR_CORRUPT,
                       "A file of the dataset %s is damaged: it was cut short, or could not be "
                       "read, while in use. Delete the dataset and upload it again.",
                       lost);
    }
    for (const struct jobs_opened *opened = host->opened; opened; opened = opened->next) {
        if (opened->dataset && opened->stamp != stamp_of(host, opened->dataset)) {
            BC_TRY(verify(host, opened, error));
        }
    }
    return BC_OK;
}

static void close_written(jobs_host *host) {
    for (; host->written; host->written = host->written->next) {
        fclose(host->written->file);
        close(host->written->descriptor);
    }
}

bc_status jobs_host_sync(jobs_host *host, bc_error *error) {
    for (struct jobs_written *written = host->written; written; written = written->next) {
        if (fdatasync(written->descriptor) != 0) {
            return store_fail_errno(error, "sync a job's file");
        }
    }
    close_written(host);
    return host->has_folder ? store_folder_sync(host->store, STORE_JOB, host->job, error) : BC_OK;
}

void jobs_host_discard(jobs_host *host) {
    close_written(host);
    if (host->has_folder) {
        store_folder_remove(host->store, STORE_JOB, host->job);
        host->has_folder = false;
    }
}

void jobs_host_free(jobs_host *host) {
    close_written(host);
    for (struct jobs_opened *opened = host->opened; opened; opened = opened->next) {
        if (opened->dataset) {
            store_dataset_close(opened->dataset);
        }
        json_decref(opened->document);
        json_decref(opened->result);
    }
    bc_arena_free(&host->arena);
}
