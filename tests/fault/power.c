/* What would outlast a power cut. For each inode that was synced, $FAULT_DISK/NUMBER has a file's
 * bytes or a folder's entries as they then were. disk.py builds a store from those. This uses only
 * calls that inject.c does not replace. */
#include "tests/fault/power.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

static int checked(int outcome) {
    if (outcome < 0) {
        perror("FAULT_DISK");
        abort();
    }
    return outcome;
}

/* An inode that stays open keeps its number, also once it is deleted. False if it is gone. */
static bool pin(int disk, int folder, const char *name, struct stat *facts) {
    int file = openat(folder, name, O_PATH | O_CLOEXEC);
    if (file < 0 && errno == ENOENT) {
        return false;
    }
    checked(fstat(file, facts));
    char mark[32];
    snprintf(mark, sizeof mark, "pinned-%lu", facts->st_ino);
    if (mknodat(disk, mark, S_IFREG | 0600, 0) != 0) {
        close(file);
    }
    return true;
}

static void write_entries(int disk, int folder, int image) {
    _Alignas(struct dirent64) char entries[4096];
    for (ssize_t size; (size = getdents64(folder, entries, sizeof entries)) > 0;) {
        for (ssize_t at = 0; at < size;) {
            const struct dirent64 *entry = (const void *)(entries + at);
            struct stat facts;
            if (pin(disk, folder, entry->d_name, &facts)) {
                dprintf(image, "%lu %d %s\n", facts.st_ino, S_ISDIR(facts.st_mode), entry->d_name);
            }
            at += entry->d_reclen;
        }
    }
}

static void write_image(int disk, int file) {
    char path[32], number[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    struct stat facts;
    checked(pin(disk, AT_FDCWD, path, &facts) ? 0 : -1);
    int source = checked(openat(AT_FDCWD, path, O_RDONLY | O_CLOEXEC));
    int image = checked(openat(disk, "next", O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
    if (S_ISDIR(facts.st_mode)) {
        write_entries(disk, source, image);
    } else {
        while (checked((int)sendfile(image, source, NULL, 1 << 30)) > 0) {
        }
    }
    close(image);
    close(source);
    snprintf(number, sizeof number, "%lu", facts.st_ino);
    checked(renameat(disk, "next", disk, number));
}

void fault_note_sync(int file) {
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    const char *folder = getenv("FAULT_DISK");
    if (folder) {
        pthread_mutex_lock(&mutex);
        int disk = checked(openat(AT_FDCWD, folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC));
        write_image(disk, file);
        close(disk);
        pthread_mutex_unlock(&mutex);
    }
}
