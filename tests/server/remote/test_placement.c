#include "server/remote/placement.h"
#include "tests/support/check.h"

enum { UNITS = 120, FIRST_SLOT = REMOTE_SLOTS - 50, MOST_ID = 8 };

static remote_placement placement;
static remote_claim claims[UNITS];

static void join(remote_worker_id id, size_t threads, double now) {
    remote_placement_hear(&placement, id, threads, now);
    remote_placement_member(&placement, id)->has_inbox = true;
}

static void start(size_t workers) {
    memset(&placement, 0, sizeof placement);
    TAILQ_INIT(&placement.claims);
    for (remote_worker_id id = 1; id <= workers; id++) {
        join(id, 1, 0);
    }
}

/* Every worker has just been heard. */
static remote_claim *next_at(double now) {
    for (size_t m = 0; m < placement.member_count; m++) {
        placement.members[m].heard = now;
    }
    return remote_placement_next(&placement, now);
}

static void open_units(size_t count, bool has_rows, double now) {
    remote_placement_deal(&placement, FIRST_SLOT, has_rows ? count : 0);
    for (size_t i = 0; i < count; i++) {
        claims[i] = (remote_claim){.has_rows = has_rows, .slot = FIRST_SLOT + i};
        remote_placement_add(&placement, &claims[i], now);
    }
}

typedef struct {
    remote_worker_id by[UNITS];
    size_t shares[MOST_ID + 1];
} outcome;

/* A pass whose units take no time. */
static outcome run_pass(void) {
    outcome done = {0};
    open_units(UNITS, true, 0);
    for (remote_claim *claim; (claim = next_at(0));) {
        done.by[claim - claims] = claim->worker;
        done.shares[claim->worker]++;
        remote_placement_remove(&placement, claim, 0);
    }
    assert_true(TAILQ_EMPTY(&placement.claims));
    return done;
}

static size_t count_moved(const outcome *before, const outcome *after) {
    size_t moved = 0;
    for (size_t i = 0; i < UNITS; i++) {
        moved += before->by[i] != after->by[i];
    }
    return moved;
}

static void shares_follow_threads_and_stay_put(void **state) {
    (void)state;
    start(2);
    join(3, 4, 0);
    outcome first = run_pass(), second = run_pass();
    assert_int_equal(first.shares[1], UNITS / 6);
    assert_int_equal(first.shares[3], UNITS * 4 / 6);
    assert_int_equal(count_moved(&first, &second), 0);
}

static void a_new_worker_takes_its_share_and_little_else_moves(void **state) {
    (void)state;
    start(3);
    outcome before = run_pass();
    join(4, 1, 0);
    outcome after = run_pass(), later = run_pass();
    assert_in_range(after.shares[4], UNITS / 4 - 2, UNITS / 4);
    assert_at_most(count_moved(&before, &after), 1.2 * after.shares[4]);
    assert_int_equal(count_moved(&after, &later), 0);
}

static void a_lost_workers_share_is_split_and_little_else_moves(void **state) {
    (void)state;
    start(4);
    outcome before = run_pass();
    remote_placement_hear(&placement, 2, 0, 0);
    assert_int_equal(remote_placement_drop(&placement, -1), 2);
    outcome after = run_pass();
    assert_in_range(after.shares[1], UNITS / 3 - 2, UNITS / 3 + 2);
    assert_at_most(count_moved(&before, &after), 1.2 * before.shares[2]);
}

static void a_silent_worker_loses_its_units(void **state) {
    (void)state;
    start(1);
    open_units(1, false, 0);
    assert_non_null(next_at(0));
    join(2, 1, 5);
    assert_int_equal(remote_placement_drop(&placement, 4), 1);
    assert_int_equal(remote_placement_drop(&placement, 4), 0);
    assert_int_equal(next_at(5)->worker, 2);
}

/* Worker 1 begins its first unit of two and never ends it. Worker 2 ends its own after a second. */
static void a_slow_worker_loses_its_waiting_units_and_then_the_one_in_hand(void **state) {
    (void)state;
    start(2);
    open_units(4, true, 0);
    next_at(0)->taken = true;
    remote_placement_remove(&placement, next_at(0), 0.5);
    remote_placement_remove(&placement, next_at(0.5), 1);
    assert_null(next_at(1.9));
    assert_ptr_equal(next_at(2.1), &claims[2]);
    remote_placement_remove(&placement, &claims[2], 2.2);
    assert_ptr_equal(next_at(2.2), &claims[0]);
    assert_int_equal(claims[0].worker, 2);
    assert_null(next_at(100));
}

static void a_long_task_is_never_given_twice(void **state) {
    (void)state;
    start(2);
    open_units(1, false, 0);
    next_at(0)->taken = true;
    assert_null(next_at(1e6));
}

static void a_failed_unit_goes_to_another_worker_after_a_pause(void **state) {
    (void)state;
    start(2);
    open_units(1, true, 0);
    remote_worker_id first = next_at(0)->worker;
    claims[0].attempts = 1;
    remote_placement_retry(&placement, &claims[0], 0);
    assert_null(next_at(0));
    assert_int_not_equal(next_at(0.2)->worker, first);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shares_follow_threads_and_stay_put),
        cmocka_unit_test(a_new_worker_takes_its_share_and_little_else_moves),
        cmocka_unit_test(a_lost_workers_share_is_split_and_little_else_moves),
        cmocka_unit_test(a_silent_worker_loses_its_units),
        cmocka_unit_test(a_slow_worker_loses_its_waiting_units_and_then_the_one_in_hand),
        cmocka_unit_test(a_long_task_is_never_given_twice),
        cmocka_unit_test(a_failed_unit_goes_to_another_worker_after_a_pause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
