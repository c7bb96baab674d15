/* What one job holds in arenas and buffers, over all threads, and the most that it has held. */
#pragma once

#include "core/base/meter.h"

typedef struct server_meter server_meter;

/* NULL if memory ran out. */
server_meter *server_meter_new(void);
/* It lasts until all that it has counted is freed too. */
void server_meter_release(server_meter *meter);
size_t server_meter_peak(const server_meter *meter);

/* This thread's allocations count on `meter` from here on, or on none if that is NULL. */
void server_meter_use(server_meter *meter);
server_meter *server_meter_in_use(void);
