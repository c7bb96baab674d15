/* The process's own limits on memory: `ulimit -v` and `ulimit -d`. */
#pragma once

#include "core/base/error.h"

#include <stddef.h>

typedef struct {
    size_t bytes; /* SIZE_MAX if there is none */
    const char *name;
    size_t used; /* of it, now */
} server_memory_limit;

/* The one that leaves less room. Allocates nothing. */
server_memory_limit server_process_memory_limit(void);
/* What that leaves now, or SIZE_MAX. */
size_t server_process_room(void);
/* If the failure is a lack of memory, adds what the process ran into, and what to change. */
void server_explain_memory(bc_error *failure);
