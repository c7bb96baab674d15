#include "server/jobs/pool.h"
#include "tests/support/check.h"

#include <sched.h>
#include <unistd.h>

enum { MOST_JOBS = 6, MOST_INDICES = 9 };

typedef struct {
    server_loop loop;
    jobs_pool pool;
    void (*job)(bc_executor *executor);
    size_t jobs_left;
    atomic_int busy, most_busy, wrong_counts, arrived;
    atomic_bool short_job_done;
} scene;

static scene current;

static void count_down(void *context) {
    (void)context;
    if (--current.jobs_left == 0) {
        uv_stop(&current.loop.uv);
    }
}

static void *drive(void *ended) {
    bc_executor *executor = jobs_executor_new(&current.pool);
    jobs_permit_acquire(&current.pool.permits);
    current.job(executor);
    jobs_permit_release(&current.pool.permits);
    jobs_executor_free(executor);
    server_loop_post(&current.loop, ended);
    return NULL;
}

/* Runs `count` copies of `job` at once, and checks that every permit comes back. */
static void run_jobs(size_t threads, size_t count, void (*job)(bc_executor *executor)) {
    bc_error error;
    pthread_t drivers[MOST_JOBS];
    server_call endings[MOST_JOBS];
    current = (scene){.job = job, .jobs_left = count};
    assert_ok(server_loop_init(&current.loop, &error), error);
    jobs_pool_init(&current.pool, &current.loop, threads);
    for (size_t i = 0; i < count; i++) {
        endings[i] = (server_call){.run = count_down};
        assert_int_equal(pthread_create(&drivers[i], NULL, drive, &endings[i]), 0);
    }
    uv_run(&current.loop.uv, UV_RUN_DEFAULT);
    for (size_t i = 0; i < count; i++) {
        pthread_join(drivers[i], NULL);
    }
    server_loop_free(&current.loop);
    assert_int_equal(current.pool.permits.free, threads);
}

static void visit(void *visits, size_t index) {
    int busy = ++current.busy, most = current.most_busy;
    while (busy > most && !atomic_compare_exchange_weak(&current.most_busy, &most, busy)) {
    }
    ((int *)visits)[index]++;
    usleep(50 * index);
    current.busy--;
}

static void send_many_batches(bc_executor *executor) {
    for (size_t batch = 0; batch < 60; batch++) {
        int visits[MOST_INDICES] = {0};
        size_t count = batch % (MOST_INDICES + 1);
        executor->for_each(executor, count, visit, visits);
        for (size_t i = 0; i < MOST_INDICES; i++) {
            current.wrong_counts += visits[i] != (i < count);
        }
    }
}

static void each_index_runs_once_within_the_bound_on_threads(void **state) {
    (void)state;
    for (size_t threads = 3; threads > 0; threads--) {
        run_jobs(threads, MOST_JOBS, send_many_batches);
        assert_int_equal(current.wrong_counts, 0);
        assert_int_equal(current.most_busy, threads);
    }
}

static void wait_for_the_others(void *context, size_t index) {
    (void)context, (void)index;
    for (current.arrived++; current.arrived < 3;) {
        sched_yield();
    }
}

static void send_one_batch(bc_executor *executor) {
    executor->for_each(executor, 3, wait_for_the_others, NULL);
}

static void one_job_uses_every_thread(void **state) {
    (void)state;
    run_jobs(3, 1, send_one_batch);
    assert_int_equal(current.arrived, 3);
}

static void go_on_until_the_short_job_is_done(void *context, size_t index) {
    (void)context, (void)index;
    while (!current.short_job_done) {
        jobs_permit_yield(&current.pool.permits);
        usleep(100);
    }
}

/* The last to arrive is the short one, which gets a permit only if the others give theirs up. */
static void be_long_or_short(bc_executor *executor) {
    if (++current.arrived < MOST_JOBS) {
        executor->for_each(executor, 4, go_on_until_the_short_job_is_done, NULL);
    } else {
        current.short_job_done = true;
    }
}

static void long_tasks_cannot_starve_a_short_job(void **state) {
    (void)state;
    for (size_t threads = 1; threads <= 2; threads++) {
        run_jobs(threads, MOST_JOBS, be_long_or_short);
        assert_true(current.short_job_done);
    }
}

int main(void) {
    alarm(120); /* a fault here is a hang */
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_index_runs_once_within_the_bound_on_threads),
        cmocka_unit_test(one_job_uses_every_thread),
        cmocka_unit_test(long_tasks_cannot_starve_a_short_job),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
