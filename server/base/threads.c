#include "server/base/threads.h"

#include "server/base/clock.h"

#include <stdlib.h>

enum { IDLE_SECONDS = 10 };

struct server_threads {
    pthread_mutex_t mutex;
    pthread_cond_t called, retired;
    server_calls calls;
    size_t waiting_calls, idle, alive;
    bool closing;
};

/* NULL when the thread should retire. The last one stays, so that a call always finds a thread. */
static server_call *next_call(server_threads *threads) {
    bool wanted = true;
    while (STAILQ_EMPTY(&threads->calls)) {
        if (threads->closing || (!wanted && threads->alive > 1)) {
            return NULL;
        }
        wanted = server_wait_until(&threads->called, &threads->mutex, server_now() + IDLE_SECONDS);
    }
    server_call *call = STAILQ_FIRST(&threads->calls);
    STAILQ_REMOVE_HEAD(&threads->calls, link);
    threads->waiting_calls--;
    return call;
}

static void *serve(void *context) {
    server_threads *threads = context;
    pthread_mutex_lock(&threads->mutex);
    for (server_call *call; (call = next_call(threads));) {
        threads->idle--;
        pthread_mutex_unlock(&threads->mutex);
        call->run(call->context);
        pthread_mutex_lock(&threads->mutex);
        threads->idle++;
    }
    threads->idle--;
    threads->alive--;
    pthread_cond_signal(&threads->retired);
    pthread_mutex_unlock(&threads->mutex);
    return NULL;
}

static bool add_thread(server_threads *threads) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, serve, threads) != 0) {
        return false;
    }
    pthread_detach(thread);
    threads->idle++;
    threads->alive++;
    return true;
}

bc_status server_threads_new(server_threads **threads, bc_error *error) {
    server_threads *made = malloc(sizeof *made);
    if (!made) {
        return BC_FAIL_MEMORY(error);
    }
    *made = (server_threads){.mutex = PTHREAD_MUTEX_INITIALIZER,
                             .called = PTHREAD_COND_INITIALIZER,
                             .retired = PTHREAD_COND_INITIALIZER};
    STAILQ_INIT(&made->calls);
    pthread_mutex_lock(&made->mutex);
    bool started = add_thread(made);
    pthread_mutex_unlock(&made->mutex);
    if (!started) {
        free(made);
        return BC_FAIL(error, BC_ERR_MEMORY, "Cannot start a thread.");
    }
    *threads = made;
    return BC_OK;
}

void server_threads_run(server_threads *threads, server_call *call) {
    pthread_mutex_lock(&threads->mutex);
    STAILQ_INSERT_TAIL(&threads->calls, call, link);
    if (++threads->waiting_calls > threads->idle) {
        add_thread(threads);
    }
    pthread_mutex_unlock(&threads->mutex);
    pthread_cond_signal(&threads->called);
}

void server_threads_free(server_threads *threads) {
    if (!threads) {
        return;
    }
    pthread_mutex_lock(&threads->mutex);
    threads->closing = true;
    pthread_cond_broadcast(&threads->called);
    while (threads->alive > 0) {
        pthread_cond_wait(&threads->retired, &threads->mutex);
    }
    pthread_mutex_unlock(&threads->mutex);
    free(threads);
}
