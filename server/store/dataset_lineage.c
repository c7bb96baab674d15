#include "server/store/dataset_lineage.h"

#include "server/store/catalogue.h"
#include "server/store/dataset_segment.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define BASE ".base-"
#define HEIR ".heir-"
#define DELETED ".deleted"

static pthread_mutex_t links_mutex = PTHREAD_MUTEX_INITIALIZER;

typedef struct {
    char text[sizeof HEIR + sizeof(store_dataset_id)];
} link_name;

static link_name link_to(const char *kind, const char *id) {
    link_name name;
    snprintf(name.text, sizeof name.text, "%s%.23s", kind, id);
    return name;
}

static bc_status add_link(const char *folder, link_name name, bc_error *error) {
    STORE_PART(link);
    STORE_PART(entries);
    BC_TRY(store_part_open(&entries, folder, ".", error));
    BC_TRY(store_part_create(&link, folder, name.text, error));
    return store_part_sync(&entries, error);
}

bc_status store_dataset_inherit(const char *folder, const char *base, bc_error *error) {
    BC_SCRATCH(scratch);
    const char *base_folder = store_folder_beside(folder, base, &scratch);
    BC_TRY(bc_arena_status(&scratch, error));
    BC_TRY(add_link(folder, link_to(BASE, base), error));
    pthread_mutex_lock(&links_mutex);
    bc_status status =
        add_link(base_folder, link_to(HEIR, store_dataset_id_of(folder).text), error);
    pthread_mutex_unlock(&links_mutex);
    return status;
}

typedef struct {
    store_dataset_id base;
    bool kept; /* by an heir, or because the folder cannot be read */
    bool deleted;
} links;

/* A crash can leave the link to an heir that is gone. */
static bc_status note_link(void *context, int folder, const char *name, bc_error *error) {
    (void)error;
    links *found = context;
    if (strncmp(name, BASE, strlen(BASE)) == 0) {
        found->base = store_dataset_id_of(name + strlen(BASE));
    } else if (strncmp(name, HEIR, strlen(HEIR)) == 0) {
        link_name heir = link_to("../", name + strlen(HEIR));
        found->kept |= faccessat(folder, heir.text, F_OK, 0) == 0 || errno != ENOENT;
    }
    found->deleted |= strcmp(name, DELETED) == 0;
    return BC_OK;
}

static links links_of(const char *folder) {
    links found = {0};
    bc_error error;
    if (store_visit_folder(folder, note_link, &found, &error) != BC_OK) {
        found.kept = true;
    }
    return found;
}

bool store_dataset_has_heir(const char *folder) {
    return links_of(folder).kept;
}

static bc_status remove_entry(void *context, int folder, const char *name, bc_error *error) {
    (void)context, (void)error;
    unlinkat(folder, name, 0);
    return BC_OK;
}

/* Removes the folder, and makes `path` its base's. False if it has none. */
static bool remove_and_go_to_base(char path[PATH_MAX], links found) {
    link_name heir = link_to(HEIR, store_dataset_id_of(path).text);
    bc_error ignored; /* then the folder is not empty */
    (void)store_visit_folder(path, remove_entry, NULL, &ignored);
    char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    if (rmdir(path) != 0 || !*found.base.text) {
        return false;
    }
    snprintf(name, (size_t)(path + PATH_MAX - name), "%s/%s", found.base.text, heir.text);
    unlink(path);
    name[strcspn(name, "/")] = '\0';
    return true;
}

/* Without the mark, the folder goes only at the first start after its last heir has gone. */
static void mark_deleted(const char *folder) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/" DELETED, folder);
    int mark = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (mark >= 0) {
        close(mark);
    }
}

void store_dataset_remove(const char *folder) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s", folder);
    pthread_mutex_lock(&links_mutex);
    links found = links_of(path);
    if (found.kept && !found.deleted) {
        mark_deleted(folder);
    }
    while (!found.kept && remove_and_go_to_base(path, found)) {
        found = links_of(path);
        found.kept |= !found.deleted;
    }
    pthread_mutex_unlock(&links_mutex);
}
