/* A committed folder never changes, so a snapshot of the catalogue and then the folders are a
 * consistent store, once what was deleted in between is left out. The copies of the records go
 * first, so that none is newer than the snapshot. */
#include "server/store/inspection.h"
#include "server/store/records.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SEND_BYTES = 1 << 30, OPEN_FOLDERS = 8 };

static bc_status fail_writing(bc_error *error) {
    return BC_FAIL(error, BC_ERR_IO, "Cannot write the backup: %s.", strerror(errno));
}

static bc_status copy_contents(int from, int folder, const char *name, bc_error *error) {
    int to = openat(folder, name, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (to < 0) {
        return fail_writing(error);
    }
    ssize_t count;
    while ((count = sendfile(to, from, NULL, SEND_BYTES)) > 0) {
    }
    bc_status status = count == 0 ? BC_OK : fail_writing(error);
    return close(to) == 0 || status != BC_OK ? status : fail_writing(error);
}

static bc_status copy_file(void *target, int folder, const char *name, bc_error *error) {
    int from = openat(folder, name, O_RDONLY | O_CLOEXEC);
    if (from < 0) {
        return errno == ENOENT ? BC_OK : store_fail_errno(error, "read a file of the store");
    }
    bc_status status = copy_contents(from, *(int *)target, name, error);
    close(from);
    return status;
}

static bc_status copy_folder(const char *from, const char *to, bc_error *error) {
    int target = mkdir(to, 0700) == 0 ? open(to, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (target < 0) {
        return fail_writing(error);
    }
    bc_status status = store_visit_folder(from, copy_file, &target, error);
    close(target);
    return status;
}

static bc_status copy_catalogue(const store *source, store *target, bc_error *error) {
    BC_TRY(
        store_connect(target, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, &target->writer, error));
    sqlite3 *db = target->writer.db;
    errno = 0;
    sqlite3_backup *snapshot = sqlite3_backup_init(db, "main", source->reader.db, "main");
    int code = snapshot ? sqlite3_backup_step(snapshot, -1) : SQLITE_ERROR;
    sqlite3_backup_finish(snapshot);
    return code == SQLITE_DONE
               ? BC_OK
               : BC_FAIL(error, BC_ERR_IO, "Cannot copy the catalogue: %s.", sqlite3_errstr(code));
}

/* All of them, because a deleted dataset's folder may still hold rows of others. The first start
 * on the backup removes those that were not committed. */
static bc_status copy_folders(const store *source, const store *target, store_kind kind,
                              bc_error *error) {
    if (mkdirat(target->lock, store_kinds[kind].plural, 0700) != 0) {
        return fail_writing(error);
    }
    BC_SCRATCH_BUFFER(ids);
    BC_TRY(store_ids_in(store_folder(source, kind, "").text, kind, &ids, error));
    STORE_EACH_ID(id, &ids) {
        BC_TRY(copy_folder(store_folder(source, kind, id->text).text,
                           store_folder(target, kind, id->text).text, error));
    }
    return BC_OK;
}

static bc_status drop_deleted(store *source, const store *target, store_kind kind,
                              bc_error *error) {
    BC_SCRATCH_BUFFER(ids);
    BC_TRY(store_all_ids(target, target->writer.db, kind, &ids, error));
    STORE_EACH_ID(id, &ids) {
        bool stored = false;
        BC_TRY(store_knows(source, kind, id->text, &stored, error));
        if (!stored && store_is_id(kind, id->text)) {
            BC_TRY(store_row_delete(target->writer.db, kind, id->text, error));
            BC_TRY(store_copy_remove(target, id->text, error));
            store_folder_remove(target, kind, id->text);
        }
    }
    return BC_OK;
}

static bc_status copy_store(store *source, store *target, bc_error *error) {
    store_path records = store_path_of(source, STORE_RECORDS);
    if (access(records.text, F_OK) == 0) {
        BC_TRY(copy_folder(records.text, store_path_of(target, STORE_RECORDS).text, error));
    }
    BC_TRY(copy_catalogue(source, target, error));
    for (store_kind kind = 0; kind < BC_COUNT(store_kinds); kind++) {
        BC_TRY(copy_folders(source, target, kind, error));
        BC_TRY(drop_deleted(source, target, kind, error));
    }
    store_disconnect(target);
    return syncfs(target->lock) == 0 ? BC_OK : fail_writing(error);
}

static int remove_entry(const char *path, const struct stat *facts, int type, struct FTW *place) {
    (void)facts, (void)type, (void)place;
    remove(path);
    return 0;
}

static bc_status copy_to(store *source, const char *name, bc_error *error) {
    BC_SCRATCH(scratch);
    int length = (int)strlen(name);
    while (length > 1 && name[length - 1] == '/') {
        length--;
    }
    char *partial = bc_arena_printf(&scratch, "%.*s.partial-XXXXXX", length, name);
    const char *parent = bc_arena_printf(&scratch, "%s/..", name);
    BC_TRY(bc_arena_status(&scratch, error));
    if (access(name, F_OK) == 0) {
        return BC_FAIL(error, BC_ERR_CONFLICT, "%s exists. Name a new folder for the backup.",
                       name);
    }
    if (!mkdtemp(partial)) {
        return BC_FAIL(error, BC_ERR_IO, "Cannot create %s: %s.", name, strerror(errno));
    }
    store *target = NULL;
    bc_status status = store_new(partial, &target, error);
    if (target) {
        status = copy_store(source, target, error);
    }
    store_close(target);
    if (status == BC_OK && rename(partial, name) != 0) {
        status = fail_writing(error);
    }
    if (status != BC_OK) {
        nftw(partial, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
        return status;
    }
    return store_sync_folder(parent, error);
}

bc_status store_back_up(const char *folder, const char *target, bc_error *error) {
    store *source = NULL;
    BC_TRY(store_new(folder, &source, error));
    bc_status status = store_connect_to_read(source, error);
    if (status == BC_OK) {
        status = copy_to(source, target, error);
    }
    store_close(source);
    return status;
}
