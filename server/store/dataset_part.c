#include "server/store/dataset_part.h"

#include "core/base/arena.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>
#ifdef __x86_64__
#include <xxh_x86dispatch.h> /* the same hash, on the widest vectors that the CPU has */
#endif

enum { CHECKSUM_PIECE = 1 << 20, WRITE_BEHIND_BYTES = 2 << 20 };

static bc_status system_failure(const store_part *part, const char *verb, bc_error *error) {
    int cause = errno;
    bc_status status = cause == ENOSPC || cause == EDQUOT ? BC_ERR_DISK_FULL
                       : cause == ENOMEM                  ? BC_ERR_MEMORY
                                                          : BC_ERR_IO;
    char reason[128];
    return BC_FAIL(error, status, "Could not %s the dataset's file '%s': %s.", verb, part->name,
                   strerror_r(cause, reason, sizeof reason));
}

bc_status store_part_damaged(const store_part *part, bc_error *error) {
    return BC_FAIL(error, BC_ERR_CORRUPT,
                   "The dataset's file '%s' is damaged. Delete the dataset and upload it again.",
                   part->name);
}

static bool open_in(store_part *part, const char *folder, const char *name, int flags) {
    *part = (store_part){.name = name};
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s/%s", folder, name) >= (int)sizeof path) {
        errno = ENAMETOOLONG;
        return false;
    }
    part->descriptor = open(path, flags | O_CLOEXEC, 0600);
    part->open = part->descriptor >= 0;
    return part->open;
}

bc_status store_part_create(store_part *part, const char *folder, const char *name,
                            bc_error *error) {
    return open_in(part, folder, name, O_RDWR | O_CREAT | O_EXCL)
               ? BC_OK
               : system_failure(part, "create", error);
}

bc_status store_part_open(store_part *part, const char *folder, const char *name, bc_error *error) {
    struct stat facts;
    if (!open_in(part, folder, name, O_RDONLY) || fstat(part->descriptor, &facts) != 0) {
        return errno == ENOENT ? store_part_damaged(part, error)
                               : system_failure(part, "open", error);
    }
    part->size = (uint64_t)facts.st_size;
    return BC_OK;
}

bc_status store_part_create_temporary(store_part *part, const char *folder, bc_error *error) {
    *part = (store_part){.name = "temporary", .temporary = true};
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/.temporary-XXXXXX", folder);
    part->descriptor = mkostemp(path, O_CLOEXEC);
    part->open = part->descriptor >= 0;
    return part->open && unlink(path) == 0 ? BC_OK : system_failure(part, "create", error);
}

void store_part_close_descriptor(store_part *part) {
    if (part->open) {
        close(part->descriptor);
    }
    part->open = false;
}

void store_part_close(store_part *part) {
    store_part_close_descriptor(part);
    if (part->map) {
        munmap(part->map, part->size);
    }
    *part = (store_part){0};
}

/* Lets the disk start on each stretch whose end was just written, so that the final sync has little
 * to wait for. Only a hint: a write that fails shows in store_part_sync. */
static void write_behind(const store_part *part, uint64_t offset, size_t size) {
    uint64_t start = offset - offset % WRITE_BEHIND_BYTES;
    uint64_t end = offset + size - (offset + size) % WRITE_BEHIND_BYTES;
    if (end > start && !part->temporary) {
        (void)sync_file_range(part->descriptor, (off_t)start, (off_t)(end - start),
                              SYNC_FILE_RANGE_WRITE);
    }
}

bc_status store_part_write(store_part *part, uint64_t offset, const void *bytes, size_t size,
                           bc_error *error) {
    for (size_t done = 0; done < size;) {
        ssize_t count = pwrite(part->descriptor, (const char *)bytes + done, size - done,
                               (off_t)(offset + done));
        if (count < 0 && errno != EINTR) {
            return system_failure(part, "write", error);
        }
        done += count < 0 ? 0 : (size_t)count;
    }
    part->size = bc_max(part->size, offset + size);
    write_behind(part, offset, size);
    return BC_OK;
}

bc_status store_part_read(const store_part *part, uint64_t offset, void *bytes, size_t size,
                          bc_error *error) {
    for (size_t done = 0; done < size;) {
        ssize_t count =
            pread(part->descriptor, (char *)bytes + done, size - done, (off_t)(offset + done));
        if (count == 0) {
            return store_part_damaged(part, error);
        }
        if (count < 0 && errno != EINTR) {
            return system_failure(part, "read", error);
        }
        done += count < 0 ? 0 : (size_t)count;
    }
    return BC_OK;
}

void store_part_start_sync(const store_part *part) {
    /* Only a hint: a write that fails shows in store_part_sync. */
    (void)sync_file_range(part->descriptor, 0, 0, SYNC_FILE_RANGE_WRITE);
}

bc_status store_part_sync(const store_part *part, bc_error *error) {
    return fsync(part->descriptor) == 0 ? BC_OK : system_failure(part, "sync", error);
}

bc_status store_part_resize(store_part *part, uint64_t size, bc_error *error) {
    part->size = size;
    return ftruncate(part->descriptor, (off_t)size) == 0 ? BC_OK
                                                         : system_failure(part, "write", error);
}

bc_status store_part_allocate(const store_part *part, uint64_t offset, size_t size,
                              bc_error *error) {
    errno = posix_fallocate(part->descriptor, (off_t)offset, (off_t)size);
    return errno == 0 ? BC_OK : system_failure(part, "write", error);
}

bc_status store_part_map(store_part *part, bc_error *error) {
    if (part->size > 0) {
        void *map = mmap(NULL, part->size, PROT_READ, MAP_SHARED, part->descriptor, 0);
        if (map == MAP_FAILED) {
            return system_failure(part, "map", error);
        }
        part->map = map;
    }
    return BC_OK;
}

bc_status store_part_map_at(const store_part *part, uint64_t offset, size_t size, void *address,
                            bc_error *error) {
    return mmap(address, size, part->temporary ? PROT_READ | PROT_WRITE : PROT_READ,
                MAP_SHARED | MAP_FIXED, part->descriptor, (off_t)offset) == MAP_FAILED
               ? system_failure(part, "map", error)
               : BC_OK;
}

uint64_t store_checksum(const void *bytes, size_t size) {
    uint64_t checksum = 0;
    for (size_t at = 0; at < size; at += CHECKSUM_PIECE) {
        checksum +=
            XXH3_64bits_withSeed((const char *)bytes + at, bc_min(CHECKSUM_PIECE, size - at), at);
    }
    return checksum;
}

bool store_fetch(const void *bytes, size_t size) {
    size_t before = (uintptr_t)bytes % (size_t)getpagesize();
    /* Linux before 5.14 does not know the advice, and then the pages are read when they are used.
     */
    return madvise((char *)bytes - before, before + size, MADV_POPULATE_READ) == 0 ||
           (errno != EFAULT && errno != EHWPOISON);
}

typedef struct {
    const store_part *part;
    _Atomic uint64_t sum;
} verification;

static bc_status verify_piece(void *context, size_t index, bc_error *error) {
    verification *found = context;
    size_t at = index * CHECKSUM_PIECE, size = bc_min(CHECKSUM_PIECE, found->part->size - at);
    if (!store_fetch((const char *)found->part->map + at, size)) {
        return store_part_damaged(found->part, error);
    }
    found->sum += XXH3_64bits_withSeed((const char *)found->part->map + at, size, at);
    return BC_OK;
}

bc_status store_part_verify(const store_part *part, uint64_t checksum, const bc_runtime *runtime,
                            bc_error *error) {
    verification found = {.part = part};
    size_t pieces = (part->size + CHECKSUM_PIECE - 1) / CHECKSUM_PIECE;
    BC_TRY(bc_for_each(runtime, pieces, verify_piece, &found, error));
    return found.sum == checksum ? BC_OK : store_part_damaged(part, error);
}

bc_status store_part_add_checksum(const store_part *part, uint64_t offset, uint64_t size,
                                  uint64_t *checksum, bc_error *error) {
    BC_SCRATCH(scratch);
    char *piece = BC_RESERVE(&scratch, char, bc_min(CHECKSUM_PIECE, size));
    BC_TRY(bc_arena_status(&scratch, error));
    for (uint64_t at = 0; at < size; at += CHECKSUM_PIECE) {
        size_t count = bc_min(CHECKSUM_PIECE, size - at);
        BC_TRY(store_part_read(part, offset + at, piece, count, error));
        *checksum += XXH3_64bits_withSeed(piece, count, at);
    }
    return BC_OK;
}
