#include "server/base/threads.h"
#include "tests/support/check.h"

#include <pthread.h>
#include <stdatomic.h>

enum { CALLS = 20 };

typedef struct {
    pthread_barrier_t everyone;
    atomic_int ended;
} meeting;

static void meet(void *context) {
    meeting *self = context;
    pthread_barrier_wait(&self->everyone);
    self->ended++;
}

/* The barrier opens only if no call waits for another. */
static void every_call_gets_a_thread_and_is_waited_for(void **state) {
    (void)state;
    bc_error error;
    server_threads *threads = NULL;
    meeting shared = {.ended = 0};
    server_call calls[CALLS];
    pthread_barrier_init(&shared.everyone, NULL, CALLS);
    assert_ok(server_threads_new(&threads, &error), error);
    for (size_t i = 0; i < CALLS; i++) {
        calls[i] = (server_call){.run = meet, .context = &shared};
        server_threads_run(threads, &calls[i]);
    }
    server_threads_free(threads);
    assert_int_equal(shared.ended, CALLS);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_call_gets_a_thread_and_is_waited_for),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
