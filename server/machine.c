#include "server/machine.h"

#include "core/base/arena.h"
#include "server/base/limits.h"
#include "server/base/memory_limit.h"

#include <cblas.h>
#include <jansson.h>
#include <malloc.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>
#include <uv.h>

/* OpenBLAS exports these, but no header has them. */
void *blas_memory_alloc(int position);
void blas_memory_free(void *buffer);

/* Of address space: OpenBLAS's buffer and a stack for each thread, and the helpers' stacks. */
static const size_t thread_bytes = (128 + 8) << 20, helper_bytes = 64 << 20;

/* A file's first two numbers. Each is 0 if absent, or a word such as "max". */
static void read_numbers(const char *folder, const char *name, double numbers[2]) {
    char path[2 * PATH_MAX], line[96] = "", *rest;
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (file) {
        if (!fgets(line, sizeof line, file)) {
            line[0] = '\0';
        }
        fclose(file);
    }
    numbers[0] = strtod(line, &rest);
    numbers[1] = strtod(rest, NULL);
}

static void lower(size_t *value, double limit) {
    if (limit > 0 && limit < *value) {
        *value = (size_t)limit;
    }
}

static void apply_group(const char *folder, server_resources *resources) {
    static const char *const memory_files[] = {"memory.max", "memory.high",
                                               "memory.limit_in_bytes"};
    double limit[2], period[2];
    for (size_t i = 0; i < BC_COUNT(memory_files); i++) {
        read_numbers(folder, memory_files[i], limit);
        lower(&resources->memory, limit[0]);
    }
    read_numbers(folder, "cpu.max", limit);
    lower(&resources->threads, ceil(limit[0] / limit[1]));
    read_numbers(folder, "cpu.cfs_quota_us", limit);
    read_numbers(folder, "cpu.cfs_period_us", period);
    lower(&resources->threads, ceil(limit[0] / period[0]));
}

void server_apply_cgroups(const char *membership, const char *root, server_resources *resources) {
    FILE *file = fopen(membership, "re");
    if (!file) {
        return;
    }
    /* Lines are "number:controllers:/path". Version 2 names no controllers. In a container the
     * path may be the host's, and then only the mount's own folder exists. */
    for (char line[PATH_MAX / 2]; fgets(line, sizeof line, file);) {
        char *rest = line;
        strsep(&rest, ":");
        const char *controllers = strsep(&rest, ":");
        char *path = strsep(&rest, "\n");
        while (path) {
            char folder[PATH_MAX];
            snprintf(folder, sizeof folder, "%s/%s%s", root, controllers, path);
            apply_group(folder, resources);
            char *slash = strrchr(path, '/');
            if (!slash) {
                break;
            }
            *slash = '\0';
        }
    }
    fclose(file);
}

server_resources server_machine_resources(void) {
    server_resources resources = {uv_available_parallelism(),
                                  (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)getpagesize()};
    server_apply_cgroups("/proc/self/cgroup", "/sys/fs/cgroup", &resources);
    lower(&resources.threads, fmax(1, server_process_room() / 2.0 / thread_bytes));
    return resources;
}

size_t server_memory_beside(size_t threads) {
    size_t room = server_process_room(), taken = threads * thread_bytes + helper_bytes;
    return bc_min(server_machine_resources().memory, room > taken ? room - taken : 0);
}

static const char *best_kernels(void) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512dq")) {
        return "SkylakeX";
    }
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
        return "Haswell";
    }
#endif
    return NULL;
}

void server_set_up_blas(char **argv) {
    /* OpenBLAS reads its environment when it is loaded, before main. The threads that it then
     * starts stay idle, but their buffers count against a `ulimit`. */
    const char *kernels = best_kernels();
    bool again = server_process_memory_limit().name && openblas_get_num_threads() > 1;
    if (kernels && !getenv("OPENBLAS_CORETYPE") &&
        strcmp(openblas_get_corename(), "Prescott") == 0) {
        again |= setenv("OPENBLAS_CORETYPE", kernels, 1) == 0;
    }
    char program[PATH_MAX];
    if (again && realpath("/proc/self/exe", program) &&
        setenv("OPENBLAS_NUM_THREADS", "1", 1) == 0) {
        execv(program, argv);
    }
    openblas_set_num_threads(1);
}

/* OpenBLAS maps a buffer when a caller finds none free, and tries for ever if that is refused. */
static bc_status reserve_blas_buffers(size_t threads, server_memory_limit limit, bc_error *error) {
    if (server_memory_beside(threads) == 0) {
        return BC_FAIL(error, BC_ERR_MEMORY,
                       "A `%s` of %zu MiB leaves no room for jobs. The program takes %zu MiB, and "
                       "each of its %zu --threads another %zu MiB.",
                       limit.name, limit.bytes >> 20, (limit.used + helper_bytes) >> 20, threads,
                       thread_bytes >> 20);
    }
    void *buffers[SERVER_MAX_THREADS];
    for (size_t i = 0; i < threads; i++) {
        buffers[i] = blas_memory_alloc(0);
    }
    for (size_t i = 0; i < threads; i++) {
        blas_memory_free(buffers[i]);
    }
    return BC_OK;
}

bc_status server_set_up_process(size_t threads, size_t max_memory, bc_error *error) {
    server_memory_limit limit = server_process_memory_limit();
    /* Jobs take and return scratch blocks all the time. By default glibc would hand each back to
     * the kernel, and fault its pages in again. Few arenas bound what is kept instead, and each
     * keeps so little that together they add about an eighth to the limit. */
    size_t arenas = threads + 2, kept = bc_min(bc_max(max_memory / 8 / arenas, 2 << 20), 64 << 20);
    mallopt(M_MMAP_THRESHOLD, (int)kept / 2);
    mallopt(M_TRIM_THRESHOLD, (int)kept);
    mallopt(M_TOP_PAD, 1 << 20);
    /* Each maps 64 MiB or more, so under a `ulimit` there is one for each GiB. */
    mallopt(M_ARENA_MAX, (int)bc_min(arenas, 1 + (server_process_room() >> 30)));

    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
    /* A vanished client or a limit on file size is then an error of one write. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    umask(077);
    json_object_seed(0);
    return limit.name ? reserve_blas_buffers(threads, limit, error) : BC_OK;
}
