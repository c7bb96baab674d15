/* A job's files. Its record lists them as "/NAME:SIZE:CHECKSUM/NAME:SIZE:CHECKSUM/", where a
 * checksum is the sum of the XXH3 of each piece, seeded with its offset. */
#include "server/store/schema.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

static bool is_plain(const char *name) {
    return !strpbrk(name, "/:\n") && name[0] != '.' && strlen(name) <= NAME_MAX;
}

int store_job_file(const store *self, const char *id, const char *name, int flags) {
    if (!store_is_id(STORE_JOB, id) || !is_plain(name)) {
        errno = ENOENT;
        return -1;
    }
    store_path path = store_folder(self, STORE_JOB, id);
    size_t length = strlen(path.text);
    snprintf(path.text + length, sizeof path.text - length, "/%s", name);
    return open(path.text, flags | O_CLOEXEC, 0600);
}

static bc_status fail_damaged(const store_file *file, const char *how, bc_error *error) {
    return BC_FAIL(error, BC_ERR_CORRUPT,
                   "The file %s of %s is damaged: %s. Run that job again, or restore it from a "
                   "backup.",
                   file->name, file->job.text, how);
}

static bc_status read_piece(store_file *file, void *piece, bc_error *error) {
    size_t size = bc_min(file->size - file->offset, STORE_PIECE_BYTES);
    bc_status status = store_read_exactly(file->descriptor, piece, size, file->offset, error);
    BC_TRY(status == BC_ERR_CORRUPT ? fail_damaged(file, "it was cut short", error) : status);
    file->sum += XXH3_64bits_withSeed(piece, size, file->offset);
    file->offset += size;
    return BC_OK;
}

static bc_status compare(const store_file *file, bc_error *error) {
    return file->offset < file->size || file->sum == file->checksum
               ? BC_OK
               : fail_damaged(file, "its checksum does not match", error);
}

bc_status store_file_read(store_file *file, void *piece, bc_error *error) {
    BC_TRY(read_piece(file, piece, error));
    return compare(file, error);
}

static bc_status read_to_end(store_file *file, bc_error *error) {
    BC_SCRATCH(scratch);
    char *piece = BC_RESERVE(&scratch, char, bc_min(file->size, STORE_PIECE_BYTES));
    BC_TRY(bc_arena_status(&scratch, error));
    do {
        BC_TRY(read_piece(file, piece, error));
    } while (file->offset < file->size);
    return BC_OK;
}

bc_status store_file_verify(const store_file *file, bc_error *error) {
    store_file again = *file;
    BC_TRY(read_to_end(&again, error));
    return compare(&again, error);
}

/* Sets the size that the file has now. */
static bc_status open_file(const store *self, const char *id, const char *name, store_file *file,
                           bc_error *error) {
    snprintf(file->job.text, sizeof file->job.text, "%s", id);
    snprintf(file->name, sizeof file->name, "%s", name);
    struct stat facts;
    file->descriptor = store_job_file(self, id, name, O_RDONLY);
    if (file->descriptor >= 0 && fstat(file->descriptor, &facts) == 0) {
        file->size = S_ISREG(facts.st_mode) ? facts.st_size : 0;
        return BC_OK;
    }
    bc_status status = errno == ENOENT ? fail_damaged(file, "it is gone", error)
                                       : store_fail_errno(error, "open a job's file");
    if (file->descriptor >= 0) {
        close(file->descriptor);
    }
    return status;
}

typedef struct {
    const store *store;
    const char *job;
    bc_buffer *list;
} description;

static bc_status describe_file(void *context, int folder, const char *name, bc_error *error) {
    (void)folder;
    const description *self = context;
    if (!is_plain(name)) {
        return BC_OK;
    }
    store_file file = {0};
    BC_TRY(open_file(self->store, self->job, name, &file, error));
    bc_status status = read_to_end(&file, error);
    close(file.descriptor);
    bc_buffer_printf(self->list, "%s:%" PRIu64 ":%016" PRIx64 "/", name, file.size, file.sum);
    return status;
}

bc_status store_job_files_describe(const store *self, const char *id, bc_buffer *list,
                                   bc_error *error) {
    bc_buffer_printf(list, "/");
    if (store_is_id(STORE_JOB, id)) {
        BC_TRY(store_visit_folder(store_folder(self, STORE_JOB, id).text, describe_file,
                                  &(description){self, id, list}, error));
    }
    return bc_buffer_status(list, error);
}

static bc_status read_list(store *self, const char *id, bc_buffer *list, bc_error *error) {
    store_query find = {"SELECT coalesce(files, '/'), verified(?1, id = ?1 AND " STORE_JOB_IS_WHOLE
                        ") FROM jobs WHERE id = ?1",
                        {id},
                        store_append_text,
                        list};
    BC_TRY(store_read(self, &find, error));
    return list->size > 0 ? BC_OK : store_fail_absent(self, STORE_JOB, id, error);
}

/* What follows "/NAME:", or NULL. */
static const char *entry_of(const bc_buffer *list, const char *name) {
    char start[NAME_MAX + sizeof "/:"];
    snprintf(start, sizeof start, "/%s:", name);
    const char *entry = is_plain(name) && list->bytes ? strstr(list->bytes, start) : NULL;
    return entry ? entry + strlen(start) : NULL;
}

bc_status store_job_has_file(store *self, const char *id, const char *name, bool *has,
                             bc_error *error) {
    BC_SCRATCH_BUFFER(list);
    BC_TRY(read_list(self, id, &list, error));
    *has = entry_of(&list, name) != NULL;
    return BC_OK;
}

static bc_status open_listed(store *self, const char *id, const bc_buffer *list, const char *name,
                             store_file *file, bc_error *error) {
    *file = (store_file){0};
    bc_status status = open_file(self, id, name, file, error);
    if (status == BC_ERR_CORRUPT) { /* not if the job was deleted meanwhile */
        BC_TRY(store_get(self, STORE_JOB, id, NULL, error));
    }
    BC_TRY(status);
    const char *entry = entry_of(list, name);
    char *rest = NULL;
    if (!entry || strtoull(entry, &rest, 10) != file->size) {
        close(file->descriptor);
        return fail_damaged(file, "it does not have the size that the job gave it", error);
    }
    file->checksum = strtoull(rest + 1, NULL, 16);
    return BC_OK;
}

bc_status store_job_file_open(store *self, const char *id, const char *name, store_file *file,
                              bc_error *error) {
    BC_SCRATCH_BUFFER(list);
    BC_TRY(read_list(self, id, &list, error));
    return open_listed(self, id, &list, name, file, error);
}

bc_status store_job_file_read(store *self, const char *id, const char *name, bc_buffer *contents,
                              bc_error *error) {
    store_file file;
    BC_TRY(store_job_file_open(self, id, name, &file, error));
    char *bytes = bc_buffer_extend(contents, file.size);
    bc_status status = bc_buffer_status(contents, error);
    for (bool more = status == BC_OK; more; more = status == BC_OK && file.offset < file.size) {
        status = store_file_read(&file, bytes + file.offset, error);
    }
    close(file.descriptor);
    return status;
}

bc_status store_job_files_verify(store *self, const char *id, bc_error *error) {
    BC_SCRATCH_BUFFER(list);
    BC_TRY(read_list(self, id, &list, error));
    for (const char *at = list.bytes; at && at[1]; at = strchr(at + 1, '/')) {
        char name[NAME_MAX + 1];
        snprintf(name, sizeof name, "%.*s", (int)strcspn(at + 1, ":"), at + 1);
        store_file file;
        BC_TRY(open_listed(self, id, &list, name, &file, error));
        bc_status status = store_file_verify(&file, error);
        close(file.descriptor);
        BC_TRY(status);
    }
    return BC_OK;
}
