#include "tests/fuzz/job_host.h"

#include "tests/fuzz/fuzz.h"

#include <string.h>

static fuzz_job *kept;

static const fuzz_job *find(const char *id) {
    const fuzz_job *job = kept;
    while (job && strcmp(job->id, id) != 0) {
        job = job->next;
    }
    return job;
}

static bc_status open_dataset(api_host *self, const char *id, const api_dataset **dataset,
                              bc_error *error) {
    if (strcmp(id, "d") != 0) {
        return BC_FAIL(error, BC_ERR_NOT_FOUND, "There is no such dataset.");
    }
    *dataset = ((fuzz_job *)self)->dataset;
    return BC_OK;
}

static bc_status open_job(api_host *self, const char *id, const json_t **spec,
                          const json_t **result, bc_error *error) {
    (void)self;
    const fuzz_job *job = find(id);
    if (!job) {
        return BC_FAIL(error, BC_ERR_NOT_FOUND, "There is no such job.");
    }
    *spec = job->spec;
    *result = job->result;
    return BC_OK;
}

static bc_status read_file(api_host *self, const char *id, const char *name, bc_buffer *contents,
                           bc_error *error) {
    (void)self;
    const fuzz_job *job = find(id);
    for (size_t i = 0; job && i < job->file_count; i++) {
        if (strcmp(job->files[i].name, name) == 0) {
            bc_buffer_append(contents, job->files[i].bytes, job->files[i].size);
            return bc_buffer_status(contents, error);
        }
    }
    return BC_FAIL(error, BC_ERR_CORRUPT, "Job %s has no file %s.", id, name);
}

static bc_status create_file(api_host *self, const char *name, FILE **file, bc_error *error) {
    fuzz_job *job = (fuzz_job *)self;
    FUZZ_REQUIRE(job->file_count < FUZZ_MOST_FILES);
    size_t i = job->file_count++;
    snprintf(job->files[i].name, sizeof job->files[i].name, "%s", name);
    *file = open_memstream(&job->files[i].bytes, &job->files[i].size);
    return *file ? BC_OK : BC_FAIL_MEMORY(error);
}

static bc_status close_file(api_host *self, FILE *file, bc_error *error) {
    (void)self;
    return fclose(file) == 0 ? BC_OK : BC_FAIL_MEMORY(error);
}

fuzz_job fuzz_job_new(const char *id, const api_dataset *dataset) {
    return (fuzz_job){.host = {.open_dataset = open_dataset,
                               .open_job = open_job,
                               .read_file = read_file,
                               .create_file = create_file,
                               .close_file = close_file},
                      .id = id,
                      .dataset = dataset};
}

void fuzz_job_keep(fuzz_job *job) {
    job->next = kept;
    kept = job;
}

void fuzz_job_free(fuzz_job *job) {
    json_decref(job->spec);
    json_decref(job->result);
    for (size_t i = 0; i < job->file_count; i++) {
        free(job->files[i].bytes);
    }
}
