#include "server/base/meter.h"

#include <stdatomic.h>
#include <stdlib.h>

struct server_meter {
    bc_meter base;
    atomic_size_t held, peak; /* both with one byte for its owner */
};

static _Thread_local server_meter *in_use;

static void add(bc_meter *base, ptrdiff_t bytes) {
    server_meter *meter = (server_meter *)base;
    size_t held = atomic_fetch_add(&meter->held, (size_t)bytes) + (size_t)bytes;
    if (held == 0) {
        free(meter);
    } else if (bytes > 0) {
        size_t peak = meter->peak;
        while (peak < held && !atomic_compare_exchange_weak(&meter->peak, &peak, held)) {
        }
    }
}

server_meter *server_meter_new(void) {
    server_meter *meter = malloc(sizeof *meter);
    if (meter) {
        *meter = (server_meter){.base = {add}, .held = 1, .peak = 1};
    }
    return meter;
}

void server_meter_release(server_meter *meter) {
    add(&meter->base, -1);
}

size_t server_meter_peak(const server_meter *meter) {
    return meter->peak - 1;
}

void server_meter_use(server_meter *meter) {
    in_use = meter;
}

server_meter *server_meter_in_use(void) {
    return in_use;
}

bc_meter *bc_host_meter(void) {
    return (bc_meter *)in_use;
}
