#include "core/base/arena.h"
#include "core/base/buffer.h"
#include "server/base/meter.h"
#include "tests/support/check.h"

#include <pthread.h>

enum { MIB = 1 << 20, OVERHEAD = 1024 };

static void the_peak_is_the_most_held_at_once(void **state) {
    (void)state;
    server_meter *meter = server_meter_new();
    server_meter_use(meter);
    BC_SCRATCH(kept);
    for (int round = 0; round < 3; round++) {
        BC_SCRATCH(scratch);
        BC_SCRATCH(adopted);
        BC_SCRATCH_BUFFER(buffer);
        BC_NEW(&scratch, char, 4 * (size_t)MIB);
        BC_RESERVE(&adopted, char, MIB);
        bc_arena_adopt(&kept, &adopted);
        bc_buffer_extend(&buffer, MIB / 2);
        bc_buffer_extend(&buffer, 3 * MIB / 2);
    }
    server_meter_use(NULL);
    BC_RESERVE(&kept, char, 20 * (size_t)MIB);
    assert_in_range(server_meter_peak(meter), 9 * MIB, 9 * MIB + OVERHEAD);
    server_meter_release(meter); /* before `kept`, which it must outlast */
}

static void *free_arena(void *arena) {
    bc_arena_free(arena);
    return NULL;
}

static void another_thread_gives_back_to_the_same_meter(void **state) {
    (void)state;
    server_meter *meter = server_meter_new();
    server_meter_use(meter);
    for (int round = 0; round < 2; round++) {
        bc_arena arena = {0};
        BC_RESERVE(&arena, char, MIB);
        pthread_t thread;
        assert_int_equal(pthread_create(&thread, NULL, free_arena, &arena), 0);
        pthread_join(thread, NULL);
    }
    server_meter_use(NULL);
    assert_in_range(server_meter_peak(meter), MIB, MIB + OVERHEAD);
    server_meter_release(meter);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_peak_is_the_most_held_at_once),
        cmocka_unit_test(another_thread_gives_back_to_the_same_meter),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
