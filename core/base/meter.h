/* How a host sees what arenas and buffers hold. The core keeps no state of its own: it asks whose
 * work the calling thread is doing, and each allocation remembers the answer until it is freed. */
#pragma once

#include <stddef.h>

typedef struct bc_meter {
    /* Any thread. `bytes` is negative when they are freed. */
    void (*add)(struct bc_meter *self, ptrdiff_t bytes);
} bc_meter;

/* The calling thread's meter, or NULL. A program that measures defines this function. The core's
 * own definition is weak, and gives NULL. */
bc_meter *bc_host_meter(void);

static inline void bc_meter_add(bc_meter *meter, ptrdiff_t bytes) {
    if (meter && bytes) {
        meter->add(meter, bytes);
    }
}
