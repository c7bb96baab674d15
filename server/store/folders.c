/* The data folder itself: its lock, the ids, and the folders that they name. */
#include "server/store/dataset_lineage.h"
#include "server/store/schema.h"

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
    [STORE_DATASET] = {"dataset", "ds_", "datasets", "checksum IS " STORE_DATASET_SUM},
    [STORE_JOB] = {"job", "job_", "jobs", STORE_JOB_IS_SOUND}};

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

bc_status store_sync_folder(const char *path, bc_error *error) {
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0) {
        return store_fail_errno(error, "open a folder in the store");
    }
    bc_status status = fsync(folder) == 0 ? BC_OK : store_fail_errno(error, "sync the store");
    close(folder);
    return status;
}

bc_status store_folder_sync(const store *self, store_kind kind, const char *id, bc_error *error) {
    BC_TRY(store_sync_folder(store_folder(self, kind, id).text, error));
    return store_sync_folder(store_folder(self, kind, "").text, error);
}

/* Not readdir, which allocates: this also cleans up after memory has run out. */
static bc_status visit_entries(int folder, store_entry_visitor *visit, void *context,
                               bc_error *error) {
    _Alignas(struct dirent64) char entries[4096];
    ssize_t size;
    while ((size = getdents64(folder, entries, sizeof entries)) > 0) {
        for (ssize_t at = 0; at < size;) {
            const struct dirent64 *entry = (const void *)(entries + at);
            if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0) {
                BC_TRY(visit(context, folder, entry->d_name, error));
            }
            at += entry->d_reclen;
        }
    }
    return size == 0 || errno == ENOENT ? BC_OK : store_fail_errno(error, "read the store");
}

bc_status store_visit_folder(const char *path, store_entry_visitor *visit, void *context,
                             bc_error *error) {
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (folder < 0) {
        return errno == ENOENT ? BC_OK : store_fail_errno(error, "open a folder in the store");
    }
    bc_status status = visit_entries(folder, visit, context, error);
    close(folder);
    return status;
}

typedef struct {
    store_kind kind;
    bc_buffer *ids;
} id_search;

static bc_status add_id(void *context, int folder, const char *name, bc_error *error) {
    (void)folder;
    const id_search *search = context;
    if (store_is_id(search->kind, name)) {
        store_id id = {0};
        snprintf(id.text, sizeof id.text, "%s", name);
        bc_buffer_append(search->ids, &id, sizeof id);
    }
    return bc_buffer_status(search->ids, error);
}

bc_status store_ids_in(const char *path, store_kind kind, bc_buffer *ids, bc_error *error) {
    return store_visit_folder(path, add_id, &(id_search){kind, ids}, error);
}

static bc_status add_to_stamp(void *stamp, int folder, const char *name, bc_error *error) {
    (void)error;
    struct stat facts;
    if (name[0] != '.' && fstatat(folder, name, &facts, 0) == 0) {
        uint64_t marks[] = {facts.st_ino, facts.st_size, facts.st_mtim.tv_sec,
                            facts.st_mtim.tv_nsec};
        *(uint64_t *)stamp += XXH3_64bits(marks, sizeof marks);
    }
    return BC_OK;
}

uint64_t store_folder_stamp(const store *self, store_kind kind, const char *id) {
    uint64_t stamp = 0;
    bc_error ignored; /* it changes the stamp */
    (void)store_visit_folder(store_folder(self, kind, id).text, add_to_stamp, &stamp, &ignored);
    return stamp;
}

static bc_status remove_file(void *context, int folder, const char *name, bc_error *error) {
    (void)context, (void)error;
    unlinkat(folder, name, 0);
    return BC_OK;
}

void store_folder_remove(const store *self, store_kind kind, const char *id) {
    store_path path = store_folder(self, kind, id);
    if (kind == STORE_DATASET) {
        store_dataset_remove(path.text);
        return;
    }
    bc_error ignored;
    (void)store_visit_folder(path.text, remove_file, NULL, &ignored);
    rmdir(path.text);
}

bc_status store_read_exactly(int file, void *bytes, size_t size, uint64_t offset, bc_error *error) {
    for (size_t done = 0; done < size;) {
        ssize_t got = pread(file, (char *)bytes + done, size - done, (off_t)(offset + done));
        if (got < 0) {
            return store_fail_errno(error, "read a stored file");
        }
        if (got == 0) {
            return BC_FAIL(error, BC_ERR_CORRUPT, "A stored file was cut short.");
        }
        done += got;
    }
    return BC_OK;
}

/* A new folder's own name is durable only once its parent is synced. */
static bool make_folder(const char *path) {
    if (mkdir(path, 0700) != 0) {
        return errno == EEXIST;
    }
    store_path parent;
    snprintf(parent.text, sizeof parent.text, "%.*s/..", LONGEST_FOLDER, path);
    bc_error ignored; /* the parent may not be readable */
    (void)store_sync_folder(parent.text, &ignored);
    return true;
}

/* As mkdir -p. */
static bool make_folders(const char *folder) {
    store_path path;
    snprintf(path.text, sizeof path.text, "%s", folder);
    for (char *slash = path.text; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        make_folder(path.text);
        *slash = '/';
    }
    return make_folder(folder);
}

static bc_status check_length(const char *folder, bc_error *error) {
    return folder[0] && strlen(folder) <= LONGEST_FOLDER
               ? BC_OK
               : BC_FAIL(error, BC_ERR_FIELD, "The data folder's path must have 1 to %d bytes.",
                         LONGEST_FOLDER);
}

static bc_status fail_folder(const char *folder, bc_error *error) {
    return BC_FAIL(error, BC_ERR_IO, "Cannot use %s as the data folder: %s.", folder,
                   strerror(errno));
}

bc_status store_new(const char *folder, store **made, bc_error *error) {
    BC_TRY(check_length(folder, error));
    store *self = malloc(sizeof *self);
    if (!self) {
        return BC_FAIL_MEMORY(error);
    }
    *self = (store){.folder = realpath(folder, NULL),
                    .writer.mutex = PTHREAD_MUTEX_INITIALIZER,
                    .reader.mutex = PTHREAD_MUTEX_INITIALIZER};
    self->lock = self->folder ? open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (self->lock < 0) {
        bc_status status = fail_folder(folder, error);
        store_close(self);
        return status;
    }
    *made = self;
    return BC_OK;
}

static bc_status lock_folder(const store *self, bc_error *error) {
    if (flock(self->lock, LOCK_EX | LOCK_NB) == 0) {
        return BC_OK;
    }
    if (errno == EWOULDBLOCK) {
        return BC_FAIL(error, BC_ERR_CONFLICT,
                       "Another bcored is using %s. Stop it, or give another --data-dir.",
                       self->folder);
    }
    return store_fail_errno(error, "lock the data folder");
}

bc_status store_open(const char *folder, store **opened, bc_error *error) {
    BC_TRY(check_length(folder, error));
    BC_TRY(make_folders(folder) ? BC_OK : fail_folder(folder, error));
    store *self = NULL;
    BC_TRY(store_new(folder, &self, error));
    bc_status status = lock_folder(self, error);
    if (status == BC_OK) {
        status = store_recover(self, error);
    }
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
    store_disconnect(self);
    if (self->lock >= 0) {
        close(self->lock);
    }
    free(self->folder);
    free(self);
}
