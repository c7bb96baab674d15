/* Time. Any thread. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

/* Seconds on a clock that never steps. */
double server_now(void);
/* Waits for a signal, or until `deadline` on that clock. False if the time is up. */
bool server_wait_until(pthread_cond_t *condition, pthread_mutex_t *mutex, double deadline);

typedef struct {
    char text[32];
} server_timestamp;

/* The time of day as RFC 3339, in UTC and to the millisecond. */
server_timestamp server_timestamp_now(void);
