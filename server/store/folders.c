/* The data folder itself: its lock, the ids, and the folders that they name. */
#include "server/store/catalogue.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

enum { ID_DIGITS = 16, LONGEST_FOLDER = PATH_MAX / 2 };

const store_kind_names store_kinds[2] = {
    [STORE_DATASET] = {.noun = "dataset", .id_prefix = "ds_", .plural = "datasets"},
    [STORE_JOB] = {.noun = "job", .id_prefix = "job_", .plural = "jobs"}};

bc_status store_fail_errno(bc_error *error, const char *action) {
    if (errno == ENOSPC || errno == EDQUOT) {
        return BC_FAIL(error, BC_ERR_DISK_FULL,
                       "Cannot %s: the disk is full. Delete datasets or jobs, or make room.",
                       action);
    }
    return BC_FAIL(error, errno == ENOMEM ? BC_ERR_MEMORY : BC_ERR_IO, "Cannot %s: %s.", action,
                   strerror(errno));
}

bc_status store_new_id(store_kind kind, store_id *id, bc_error *error) {
    uint64_t bits;
    if (getrandom(&bits, sizeof bits, 0) != sizeof bits) {
        return store_fail_errno(error, "draw an id");
    }
    snprintf(id->text, sizeof id->text, "%s%0*" PRIx64, store_kinds[kind].id_prefix, ID_DIGITS,
             bits);
    return BC_OK;
}

bool store_is_id(store_kind kind, const char *text) {
    size_t prefix = strlen(store_kinds[kind].id_prefix);
    return strncmp(text, store_kinds[kind].id_prefix, prefix) == 0 &&
           strspn(text + prefix, "0123456789abcdef") == ID_DIGITS && !text[prefix + ID_DIGITS];
}

store_path store_path_of(const store *self, const char *name) {
    store_path path;
    snprintf(path.text, sizeof path.text, "%s/%s", self->folder, name);
    return path;
}

store_path store_folder(const store *self, store_kind kind, const char *id) {
    store_path path;
    snprintf(path.text, sizeof path.text, "%s/%s/%s", self->folder, store_kinds[kind].plural, id);
    return path;
}

bc_status store_folder_create(const store *self, store_kind kind, const char *id, bc_error *error) {
    if (mkdir(store_folder(self, kind, id).text, 0700) != 0) {
        return store_fail_errno(error, "create a folder in the store");
    }
    return BC_OK;
}

static bc_status sync_folder(const char *path, bc_error *error) {
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0) {
        return store_fail_errno(error, "open a folder in the store");
    }
    bc_status status = fsync(folder) == 0 ? BC_OK : store_fail_errno(error, "sync the store");
    close(folder);
    return status;
}

bc_status store_folder_sync(const store *self, store_kind kind, const char *id, bc_error *error) {
    BC_TRY(sync_folder(store_folder(self, kind, id).text, error));
    return sync_folder(store_folder(self, kind, "").text, error);
}

typedef void file_visitor(int folder, const char *name, void *context);

/* Not opendir, which allocates: this also cleans up after memory has run out. */
static void visit_files(const char *path, file_visitor *visit, void *context) {
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (folder < 0) {
        return;
    }
    _Alignas(struct dirent64) char entries[4096];
    for (ssize_t size; (size = getdents64(folder, entries, sizeof entries)) > 0;) {
        for (ssize_t at = 0; at < size;) {
            const struct dirent64 *entry = (const void *)(entries + at);
            visit(folder, entry->d_name, context);
            at += entry->d_reclen;
        }
    }
    close(folder);
}

static void add_to_stamp(int folder, const char *name, void *stamp) {
    struct stat facts;
    if (name[0] != '.' && fstatat(folder, name, &facts, 0) == 0) {
        uint64_t marks[] = {facts.st_ino, facts.st_size, facts.st_mtim.tv_sec,
                            facts.st_mtim.tv_nsec};
        *(uint64_t *)stamp += XXH3_64bits(marks, sizeof marks);
    }
}

uint64_t store_folder_stamp(const store *self, store_kind kind, const char *id) {
    uint64_t stamp = 0;
    visit_files(store_folder(self, kind, id).text, add_to_stamp, &stamp);
    return stamp;
}

static void remove_file(int folder, const char *name, void *context) {
    (void)context;
    unlinkat(folder, name, 0);
}

void store_folder_remove(const store *self, store_kind kind, const char *id) {
    store_path path = store_folder(self, kind, id);
    visit_files(path.text, remove_file, NULL);
    rmdir(path.text);
}

int store_job_file(const store *self, const char *id, const char *name, int flags) {
    if (!store_is_id(STORE_JOB, id) || strchr(name, '/') || name[0] == '.' ||
        strlen(name) > NAME_MAX) {
        errno = ENOENT;
        return -1;
    }
    store_path path = store_folder(self, STORE_JOB, id);
    size_t length = strlen(path.text);
    snprintf(path.text + length, sizeof path.text - length, "/%s", name);
    return open(path.text, flags | O_CLOEXEC, 0600);
}

bc_status store_job_file_open(store *self, const char *id, const char *name, int *file,
                              bc_error *error) {
    *file = store_job_file(self, id, name, O_RDONLY);
    if (*file >= 0) {
        return BC_OK;
    }
    if (errno != ENOENT) {
        return store_fail_errno(error, "open a job's file");
    }
    BC_TRY(store_get(self, STORE_JOB, id, NULL, error));
    return BC_FAIL(error, BC_ERR_CORRUPT, "The file %s of %s is gone. Run that job again.", name,
                   id);
}

bc_status store_read_exactly(int file, void *bytes, size_t size, uint64_t offset, bc_error *error) {
    for (size_t done = 0; done < size;) {
        ssize_t got = pread(file, (char *)bytes + done, size - done, (off_t)(offset + done));
        if (got < 0) {
            return store_fail_errno(error, "read a job's file");
        }
        if (got == 0) {
            return BC_FAIL(error, BC_ERR_CORRUPT, "A job's file was cut short.");
        }
        done += got;
    }
    return BC_OK;
}

bc_status store_sweep(store *self, store_kind kind, bc_error *error) {
    DIR *folder = opendir(store_folder(self, kind, "").text);
    if (!folder) {
        return store_fail_errno(error, "read the store");
    }
    const char *sql = kind == STORE_DATASET
                          ? "SELECT 1 FROM datasets WHERE id = ?1"
                          : "SELECT 1 FROM jobs WHERE id = ?1 AND state = 'succeeded'";
    bc_status status = BC_OK;
    for (struct dirent *entry; status == BC_OK && (entry = readdir(folder));) {
        int64_t kept = 0;
        status = store_read(self, &(store_query){sql, {entry->d_name}, store_read_integer, &kept},
                            error);
        if (status == BC_OK && !kept && store_is_id(kind, entry->d_name)) {
            store_folder_remove(self, kind, entry->d_name);
        }
    }
    closedir(folder);
    return status;
}

/* As mkdir -p. What goes wrong shows when the folder is opened. */
static int make_folders(const char *folder) {
    store_path path;
    snprintf(path.text, sizeof path.text, "%s", folder);
    for (char *slash = path.text; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path.text, 0700);
        *slash = '/';
    }
    return mkdir(folder, 0700) == 0 || errno == EEXIST ? 0 : -1;
}

static bc_status lock_folder(store *self, const char *folder, bc_error *error) {
    if (!folder[0] || strlen(folder) > LONGEST_FOLDER) {
        return BC_FAIL(error, BC_ERR_FIELD, "The data folder's path must have 1 to %d bytes.",
                       LONGEST_FOLDER);
    }
    if (make_folders(folder) != 0 || !(self->folder = realpath(folder, NULL)) ||
        (self->lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0) {
        return BC_FAIL(error, BC_ERR_IO, "Cannot use %s as the data folder: %s.", folder,
                       strerror(errno));
    }
    if (flock(self->lock, LOCK_EX | LOCK_NB) == 0) {
        return BC_OK;
    }
    if (errno == EWOULDBLOCK) {
        return BC_FAIL(error, BC_ERR_CONFLICT,
                       "Another bcored is using %s. Stop it, or give another --data-dir.", folder);
    }
    return store_fail_errno(error, "lock the data folder");
}

static bc_status set_up(store *self, const char *folder, bc_error *error) {
    BC_TRY(lock_folder(self, folder, error));
    BC_TRY(store_catalogue_open(self, error));
    for (store_kind kind = 0; kind < BC_COUNT(store_kinds); kind++) {
        if (mkdirat(self->lock, store_kinds[kind].plural, 0700) != 0 && errno != EEXIST) {
            return store_fail_errno(error, "create a folder in the store");
        }
        BC_TRY(store_sweep(self, kind, error));
    }
    return sync_folder(self->folder, error);
}

bc_status store_open(const char *folder, store **opened, bc_error *error) {
    store *self = malloc(sizeof *self);
    if (!self) {
        return BC_FAIL_MEMORY(error);
    }
    *self = (store){.lock = -1,
                    .writer.mutex = PTHREAD_MUTEX_INITIALIZER,
                    .reader.mutex = PTHREAD_MUTEX_INITIALIZER};
    bc_status status = set_up(self, folder, error);
    if (status != BC_OK) {
        store_close(self);
        return status;
    }
    *opened = self;
    return BC_OK;
}

void store_close(store *self) {
    if (!self) {
        return;
    }
    store_catalogue_close(self);
    if (self->lock >= 0) {
        close(self->lock);
    }
    free(self->folder);
    free(self);
}

static bc_status read_whole(int file, bc_buffer *contents, bc_error *error) {
    struct stat facts;
    if (fstat(file, &facts) != 0) {
        return store_fail_errno(error, "read a job's file");
    }
    char *bytes = bc_buffer_extend(contents, facts.st_size);
    BC_TRY(bc_buffer_status(contents, error));
    return store_read_exactly(file, bytes, facts.st_size, 0, error);
}

bc_status store_job_file_read(store *self, const char *id, const char *name, bc_buffer *contents,
                              bc_error *error) {
    int file = -1;
    BC_TRY(store_job_file_open(self, id, name, &file, error));
    bc_status status = read_whole(file, contents, error);
    close(file);
    return status;
}
