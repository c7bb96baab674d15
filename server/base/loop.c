#include "server/base/loop.h"

static void run_posted(uv_async_t *wake) {
    server_loop *loop = wake->data;
    server_calls calls = STAILQ_HEAD_INITIALIZER(calls);
    pthread_mutex_lock(&loop->mutex);
    STAILQ_CONCAT(&calls, &loop->posted);
    pthread_mutex_unlock(&loop->mutex);
    for (server_call *call = STAILQ_FIRST(&calls), *next; call; call = next) {
        next = STAILQ_NEXT(call, link);
        call->run(call->context);
    }
}

bc_status server_loop_init(server_loop *loop, bc_error *error) {
    *loop = (server_loop){.mutex = PTHREAD_MUTEX_INITIALIZER, .wake.data = loop};
    STAILQ_INIT(&loop->posted);
    int code = uv_loop_init(&loop->uv);
    if (code == 0) {
        code = uv_async_init(&loop->uv, &loop->wake, run_posted);
        if (code != 0) {
            uv_loop_close(&loop->uv);
        }
    }
    if (code != 0) {
        return BC_FAIL(error, BC_ERR_IO, "Cannot start the event loop: %s.", uv_strerror(code));
    }
    return BC_OK;
}

void server_loop_post(server_loop *loop, server_call *call) {
    pthread_mutex_lock(&loop->mutex);
    STAILQ_INSERT_TAIL(&loop->posted, call, link);
    pthread_mutex_unlock(&loop->mutex);
    uv_async_send(&loop->wake);
}

void server_loop_free(server_loop *loop) {
    run_posted(&loop->wake);
    uv_close((uv_handle_t *)&loop->wake, NULL);
    uv_run(&loop->uv, UV_RUN_DEFAULT);
    uv_loop_close(&loop->uv);
}
