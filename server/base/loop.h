/* The event loop, and the way onto it from other threads. */
#pragma once

#include "core/base/error.h"
#include "server/base/call.h"

#include <uv.h>

typedef struct {
    uv_loop_t uv;
    uv_async_t wake;
    pthread_mutex_t mutex;
    server_calls posted;
} server_loop;

bc_status server_loop_init(server_loop *loop, bc_error *error);
/* Any thread. Calls run on the loop thread, in the order in which they were posted. */
void server_loop_post(server_loop *loop, server_call *call);
/* Runs what is posted or on the pool to its end. Every other handle must be closed or closing. */
void server_loop_free(server_loop *loop);
