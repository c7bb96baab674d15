/* A function to call on another thread. It is a member of whatever it works on, so that handing it
 * over allocates nothing and cannot fail. */
#pragma once

#include <stddef.h>
#include <sys/queue.h>

typedef struct server_call {
    void (*run)(void *context);
    void *context;
    STAILQ_ENTRY(server_call) link;
} server_call;

typedef STAILQ_HEAD(server_calls, server_call) server_calls;
