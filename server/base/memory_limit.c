#include "server/base/memory_limit.h"

#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

/* A field of /proc/self/statm, in bytes. */
static size_t mapped(int field) {
    char line[128] = "", *rest = line;
    int file = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
    if (file < 0) {
        return 0;
    }
    size_t pages = 0;
    for (int i = read(file, line, sizeof line - 1) > 0 ? 0 : field + 1; i <= field; i++) {
        pages = strtoull(rest, &rest, 10);
    }
    close(file);
    return pages * (size_t)getpagesize();
}

static size_t room(server_memory_limit limit) {
    return limit.bytes > limit.used ? limit.bytes - limit.used : 0;
}

server_memory_limit server_process_memory_limit(void) {
    static const struct {
        int resource, field;
        const char *name;
    } kinds[] = {{RLIMIT_AS, 0, "ulimit -v"}, {RLIMIT_DATA, 5, "ulimit -d"}};
    server_memory_limit tightest = {.bytes = SIZE_MAX};
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        struct rlimit set;
        if (getrlimit(kinds[i].resource, &set) == 0 && set.rlim_cur != RLIM_INFINITY) {
            server_memory_limit limit = {set.rlim_cur, kinds[i].name, mapped(kinds[i].field)};
            tightest = room(limit) < room(tightest) ? limit : tightest;
        }
    }
    return tightest;
}

size_t server_process_room(void) {
    return room(server_process_memory_limit());
}

void server_explain_memory(bc_error *failure) {
    if (failure->status != BC_ERR_MEMORY) {
        return;
    }
    server_memory_limit limit = server_process_memory_limit();
    if (limit.name) {
        bc_error_set(failure, BC_ERR_MEMORY, "", -1, "",
                     "%s bcored runs under a `%s` of %zu MiB. Raise that, or lower --max-memory or "
                     "--threads.",
                     failure->detail, limit.name, limit.bytes >> 20);
    } else {
        bc_error_set(failure, BC_ERR_MEMORY, "", -1, "",
                     "%s The system refused bcored more. Free some, or lower --max-memory.",
                     failure->detail);
    }
}
