#include "server/store/lost_pages.h"

#include "server/store/store.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { KEPT_LOSSES = 1024 };

static store_id losers[KEPT_LOSSES]; /* a ring */
static _Atomic uint64_t losses;
/* Not a mutex, for the handler's sake. No holder reads a mapped file, so none is interrupted. */
static atomic_flag busy = ATOMIC_FLAG_INIT;

static void lock(void) {
    while (atomic_flag_test_and_set(&busy)) {
    }
}

/* For a line of /proc/self/maps, "start-end mode offset device inode path", that holds `page`. */
static bool replace_mapping(const char *line, uintptr_t page) {
    static const char marker[] = "/datasets/ds_";
    char *rest;
    uintptr_t start = strtoull(line, &rest, 16), end = strtoull(rest + 1, &rest, 16);
    const char *id = NULL;
    for (const char *at = rest; (at = strstr(at, marker)); at++) {
        id = strchr(at + 1, '/') + 1;
    }
    if (page < start || page >= end || !id || strcspn(id, "/") >= sizeof(store_id)) {
        return false;
    }
    lock();
    store_id *noted = &losers[losses % KEPT_LOSSES];
    *noted = (store_id){0};
    memcpy(noted->text, id, strcspn(id, "/"));
    losses++;
    atomic_flag_clear(&busy);
    return mmap((void *)page, end - page, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1,
                0) != MAP_FAILED;
}

static bool replace_if_dataset(uintptr_t page) {
    int maps = open("/proc/self/maps", O_RDONLY | O_CLOEXEC);
    char text[2 * PATH_MAX];
    bool replaced = false;
    size_t size = 0;
    for (ssize_t got; !replaced && (got = read(maps, text + size, sizeof text - size)) > 0;) {
        size += (size_t)got;
        char *line = text;
        for (char *end; !replaced && (end = memchr(line, '\n', size)); line = end + 1) {
            *end = '\0';
            replaced = replace_mapping(line, page);
            size -= (size_t)(end + 1 - line);
        }
        memmove(text, line, size);
    }
    close(maps);
    return replaced;
}

/* The read is tried again on return. If another thread has replaced the page meanwhile, it is no
 * dataset's any more, so a page gets one more try before the signal takes its usual course. */
static void on_bus_error(int number, siginfo_t *facts, void *context) {
    (void)context;
    static _Thread_local struct {
        uintptr_t page;
        uint64_t losses;
    } last;
    int cause = errno;
    uintptr_t page = (uintptr_t)facts->si_addr & -(uintptr_t)getpagesize();
    bool sent = facts->si_code <= 0;
    if (sent || (!replace_if_dataset(page) && last.page == page && last.losses == losses)) {
        signal(number, SIG_DFL);
        raise(number);
    }
    last.page = page;
    last.losses = losses;
    errno = cause;
}

void store_catch_lost_pages(void) {
    struct sigaction action = {.sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO};
    sigaction(SIGBUS, &action, NULL);
}

uint64_t store_losses(void) {
    return losses;
}

bool store_has_lost_pages(const char *dataset, uint64_t since) {
    lock();
    bool lost = losses - since > KEPT_LOSSES;
    for (uint64_t at = since; at < losses && !lost; at++) {
        lost = strcmp(losers[at % KEPT_LOSSES].text, dataset) == 0;
    }
    atomic_flag_clear(&busy);
    return lost;
}
