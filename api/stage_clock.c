#include "api/stage_clock.h"

#include <string.h>
#include <time.h>

double api_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec + 1e-9 * now.tv_nsec;
}

static void charge_current_stage(api_stage_clock *clock) {
    double now = api_now();
    clock->seconds[clock->current] += now - clock->since;
    clock->since = now;
}

static bool proceed(bc_monitor *self) {
    bc_monitor *host = ((api_stage_clock *)self)->host;
    return !host || host->proceed(host);
}

static void progress(bc_monitor *self, const char *stage, double fraction) {
    api_stage_clock *clock = (api_stage_clock *)self;
    pthread_mutex_lock(&clock->lock);
    size_t at = 0;
    while (at < clock->count && strcmp(clock->stages[at], stage) != 0) {
        at++;
    }
    if (at != clock->current && at < API_MOST_STAGES) {
        charge_current_stage(clock);
        clock->current = at;
        clock->stages[at] = stage;
        clock->count = bc_max(clock->count, at + 1);
    }
    pthread_mutex_unlock(&clock->lock);
    if (clock->host && clock->host->progress) {
        clock->host->progress(clock->host, stage, fraction);
    }
}

void api_stage_clock_start(api_stage_clock *clock, bc_monitor *host, double prepare_seconds) {
    *clock = (api_stage_clock){.monitor = {proceed, progress},
                               .host = host,
                               .lock = PTHREAD_MUTEX_INITIALIZER,
                               .since = api_now(),
                               .count = 1,
                               .stages = {"prepare"},
                               .seconds = {prepare_seconds}};
}

json_t *api_stage_clock_stop(api_stage_clock *clock) {
    charge_current_stage(clock);
    pthread_mutex_destroy(&clock->lock);
    json_t *timings = json_object();
    double total = 0;
    for (size_t i = 0; i < clock->count; i++) {
        api_set(&timings, clock->stages[i], api_number(clock->seconds[i]));
        total += clock->seconds[i];
    }
    api_set(&timings, "total", api_number(total));
    return timings;
}
