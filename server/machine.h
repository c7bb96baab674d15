/* Fitting the process to the machine, or the container, that it runs in. */
#pragma once

#include "core/base/error.h"

#include <stddef.h>

typedef struct {
    size_t threads, memory;
} server_resources;

/* The processors and memory that this process may use. */
server_resources server_machine_resources(void);
/* That memory, or what a `ulimit` leaves of it beside so many threads. */
size_t server_memory_beside(size_t threads);
/* Lowers `resources` to the limits of a process's control groups, version 1 or 2, and of their
 * ancestors. `membership` is its /proc/self/cgroup, and `root` is where they are mounted. */
void server_apply_cgroups(const char *membership, const char *root, server_resources *resources);

/* Before any thread starts. Leaves OpenBLAS on one thread. If it has not recognised the processor,
 * names the right kernels and starts this program again, and so may not return. */
void server_set_up_blas(char **argv);
/* Before any thread starts: the allocator, the limit on open files, signals and the umask. Fails
 * if a `ulimit` has no room for the threads. */
bc_status server_set_up_process(size_t threads, size_t max_memory, bc_error *error);
