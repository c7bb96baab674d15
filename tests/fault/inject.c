/* Linked into bcored, this stands in for the C library's allocator and file calls, also for the
 * libraries that bcored uses. It fails the one call that a test names in the shared file
 * $FAULT_PLAN. The allocator behind it is LeakSanitizer's or AddressSanitizer's. */
#include "tests/fault/power.h"

#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The loop thread's allocations are counted apart, because they overlap the others' by chance. */
typedef enum { NOTHING, WORK_MEMORY, LOOP_MEMORY, DISK_ERROR, DISK_FULL, POWER_CUT } fault_kind;
enum { MOST_CALLS = 1 << 20, MOST_FRAMES = 24, SITE_FRAMES = 4 };

/* As Plan in injector.py. */
typedef struct {
    _Atomic uint32_t kind, calls;
    uint32_t failing;           /* which call fails, from 1; with 0, `sites` is filled instead */
    uint32_t sites[MOST_CALLS]; /* for each call, a hash of where it came from */
} fault_plan;

static fault_plan *plan;
static pthread_t loop_thread;

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's and the sanitizers' names */
extern const char __executable_start[], __etext[];
void *__interceptor_malloc(size_t size);
void *__interceptor_calloc(size_t count, size_t size);
void *__interceptor_realloc(void *block, size_t size);
/* NOLINTEND(bugprone-reserved-identifier) */

__attribute__((constructor)) static void open_plan(void) {
    void *frame;
    backtrace(&frame, 1); /* its first call allocates */
    loop_thread = pthread_self();
    const char *path = getenv("FAULT_PLAN");
    if (!path) {
        return;
    }
    int file = open(path, O_RDWR | O_CLOEXEC);
    void *shared = mmap(NULL, sizeof *plan, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (shared == MAP_FAILED) {
        perror("FAULT_PLAN");
        abort();
    }
    close(file);
    plan = shared;
}

/* Of the innermost frames that are bcore's own, after this file's two. */
static uint32_t site_of(void *const *frames, int count) {
    uint32_t hash = 0;
    for (int i = 2, used = 0; i < count && used < SITE_FRAMES; i++) {
        const char *address = frames[i];
        if (address >= __executable_start && address < __etext) {
            hash = (hash ^ (uint32_t)(address - __executable_start)) * 2654435761U;
            used++;
        }
    }
    return hash;
}

__attribute__((noinline)) static bool fails(fault_kind kind, int cause) {
    if (!plan || plan->kind != kind) {
        return false;
    }
    uint32_t call = ++plan->calls;
    if (call != plan->failing && (plan->failing || call > MOST_CALLS)) {
        return false;
    }
    void *frames[MOST_FRAMES];
    int count = backtrace(frames, MOST_FRAMES);
    if (!plan->failing) {
        plan->sites[call - 1] = site_of(frames, count);
        return false;
    }
    backtrace_symbols_fd(frames, count, STDERR_FILENO);
    errno = cause;
    return true;
}

#define ALLOCATION_FAILS()                                                                         \
    fails(pthread_equal(pthread_self(), loop_thread) ? LOOP_MEMORY : WORK_MEMORY, ENOMEM)
#define READ_FAILS() fails(DISK_ERROR, EIO)
#define WRITE_FAILS() (READ_FAILS() || fails(DISK_FULL, ENOSPC))

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's are reserved */
void *malloc(size_t size) {
    return ALLOCATION_FAILS() ? NULL : __interceptor_malloc(size);
}

void *calloc(size_t count, size_t size) {
    return ALLOCATION_FAILS() ? NULL : __interceptor_calloc(count, size);
}

void *realloc(void *block, size_t size) {
    return ALLOCATION_FAILS() ? NULL : __interceptor_realloc(block, size);
}

void *mmap(void *address, size_t size, int protection, int flags, int file, off_t offset) {
    return file >= 0 && ALLOCATION_FAILS()
               ? MAP_FAILED
               : (void *)syscall(SYS_mmap, address, size, protection, flags, file, offset);
}

int open(const char *path, int flags, ...) {
    va_list arguments;
    va_start(arguments, flags);
    mode_t mode = flags & O_CREAT ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);
    bool failed = flags & O_CREAT ? WRITE_FAILS() : READ_FAILS();
    return failed ? -1 : (int)syscall(SYS_openat, AT_FDCWD, path, flags, mode);
}

int mkdir(const char *path, mode_t mode) {
    return WRITE_FAILS() ? -1 : mkdirat(AT_FDCWD, path, mode);
}

int rename(const char *from, const char *to) {
    return WRITE_FAILS() ? -1 : renameat(AT_FDCWD, from, AT_FDCWD, to);
}

/* Sockets, the loop's wake-up and the log are not the store. */
static bool is_stored(int file) {
    struct stat facts;
    return plan && file > STDERR_FILENO && fstat(file, &facts) == 0 && S_ISREG(facts.st_mode);
}

ssize_t write(int file, const void *bytes, size_t size) {
    return is_stored(file) && WRITE_FAILS() ? -1 : syscall(SYS_write, file, bytes, size);
}

ssize_t pwrite(int file, const void *bytes, size_t size, off_t offset) {
    return WRITE_FAILS() ? -1 : syscall(SYS_pwrite64, file, bytes, size, offset);
}

ssize_t pread(int file, void *bytes, size_t size, off_t offset) {
    return READ_FAILS() ? -1 : syscall(SYS_pread64, file, bytes, size, offset);
}

int ftruncate(int file, off_t size) {
    return WRITE_FAILS() ? -1 : (int)syscall(SYS_ftruncate, file, size);
}

/* Power cuts are only simulated, so a sync need not wait for the disk. */
int fsync(int file) {
    if (fails(POWER_CUT, 0)) {
        kill(getpid(), SIGKILL);
    }
    if (WRITE_FAILS()) {
        return -1;
    }
    fault_note_sync(file);
    return 0;
}

#define SAME_AS(name) __attribute__((alias(#name)))
int fdatasync(int file) SAME_AS(fsync);
int open64(const char *path, int flags, ...) SAME_AS(open);
ssize_t pwrite64(int file, const void *bytes, size_t size, off64_t offset) SAME_AS(pwrite);
ssize_t pread64(int file, void *bytes, size_t size, off64_t offset) SAME_AS(pread);
int ftruncate64(int file, off64_t size) SAME_AS(ftruncate);
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
