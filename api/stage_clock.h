/* A monitor that times a job's stages, and passes every call on to the host's. */
#pragma once

#include "api/json.h"
#include "core/base/runtime.h"

#include <pthread.h>

enum { API_MOST_STAGES = 24 };

typedef struct {
    bc_monitor monitor;
    bc_monitor *host;
    pthread_mutex_t lock;
    double since; /* when the current stage was last timed */
    size_t current, count;
    const char *stages[API_MOST_STAGES];
    double seconds[API_MOST_STAGES];
} api_stage_clock;

/* Seconds on a monotonic clock. */
double api_now(void);

/* Starts in the stage "prepare", which has already taken `prepare_seconds`. */
void api_stage_clock_start(api_stage_clock *clock, bc_monitor *host, double prepare_seconds);
/* Stops it, and gives the result's `timings`. */
json_t *api_stage_clock_stop(api_stage_clock *clock);
