/* One file of a dataset's folder. */
#pragma once

#include "core/base/runtime.h"

#include <stdbool.h>
#include <stddef.h>

/* A zeroed part is closed. */
typedef struct {
    const char *name;
    int descriptor;
    bool open, temporary;
    uint64_t size;
    void *map;
} store_part;

/* `name` must outlive the part. */
bc_status store_part_create(store_part *part, const char *folder, const char *name,
                            bc_error *error);
bc_status store_part_open(store_part *part, const char *folder, const char *name, bc_error *error);
/* A file with no name, which is never synced. */
bc_status store_part_create_temporary(store_part *part, const char *folder, bc_error *error);
void store_part_close(store_part *part);
/* Keeps only the mapping. */
void store_part_close_descriptor(store_part *part);

#define STORE_PART(name) store_part name __attribute__((cleanup(store_part_close))) = {0}

bc_status store_part_write(store_part *part, uint64_t offset, const void *bytes, size_t size,
                           bc_error *error);
bc_status store_part_read(const store_part *part, uint64_t offset, void *bytes, size_t size,
                          bc_error *error);
/* Lets the disk start on what is written so far, so that the final sync has less to wait for. */
void store_part_start_sync(const store_part *part);
bc_status store_part_sync(const store_part *part, bc_error *error);
bc_status store_part_resize(store_part *part, uint64_t size, bc_error *error);
/* Takes the disk's room for these bytes, so that writing to their mapped pages cannot fail. */
bc_status store_part_allocate(const store_part *part, uint64_t offset, size_t size,
                              bc_error *error);
/* Sets `map`, which stays NULL for an empty file. */
bc_status store_part_map(store_part *part, bc_error *error);
/* Maps whole pages over what is at `address`. The caller unmaps them. */
bc_status store_part_map_at(const store_part *part, uint64_t offset, size_t size, void *address,
                            bc_error *error);
/* Reads mapped pages in. False where using them would raise SIGBUS. */
bool store_fetch(const void *bytes, size_t size);
/* Fetches all of a mapped part, and compares its store_checksum. */
bc_status store_part_verify(const store_part *part, uint64_t checksum, const bc_runtime *runtime,
                            bc_error *error);
bc_status store_part_damaged(const store_part *part, bc_error *error);

/* The sum of the XXH3 of each MiB, seeded with its offset. Threads can share that out. */
uint64_t store_checksum(const void *bytes, size_t size);
/* Adds the store_checksum of these bytes to `checksum`. */
bc_status store_part_add_checksum(const store_part *part, uint64_t offset, uint64_t size,
                                  uint64_t *checksum, bc_error *error);
