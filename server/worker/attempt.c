#include "server/worker/attempt.h"

#include "api/problem.h"
#include "server/base/clock.h"
#include "server/base/log.h"
#include "server/store/store.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <unistd.h>

/* How often progress is posted, and how long to go on for a coordinator that does not answer. */
static const double report_seconds = 0.5, forsaken_seconds = 60;

typedef struct {
    bc_monitor monitor;
    worker_link *link;
    const char *unit;
    double fraction, reported, answered;
    bool unwanted;
} attempt;

/* The reply tells whether the job was cancelled, or another worker was faster. */
static bool proceed(bc_monitor *monitor) {
    attempt *self = (attempt *)monitor;
    if (!self->unwanted && server_now() - self->reported > report_seconds) {
        bc_error ignored;
        bc_status status =
            worker_link_post(self->link, "text/plain", &(bc_buffer){0}, &ignored,
                             "/%s/progress?fraction=%.6f", self->unit, self->fraction);
        self->reported = server_now();
        self->answered = status == BC_OK ? self->reported : self->answered;
        self->unwanted =
            status == BC_ERR_NOT_FOUND || self->reported - self->answered > forsaken_seconds;
    }
    return !self->unwanted && !*self->link->stopping;
}

static void progress(bc_monitor *monitor, const char *stage, double fraction) {
    (void)stage;
    ((attempt *)monitor)->fraction = fmin(fmax(fraction, 0), 1);
}

static bc_status fetch(void *context, const char *hash, const bc_buffer **bytes, bc_error *error) {
    attempt *self = context;
    *bytes = &self->link->reply;
    return worker_link_get(self->link, error, "/%s/shards/%s", self->unit, hash);
}

static bc_status carry_out(attempt *self, json_t *order, worker_cache *cache,
                           worker_setting *setting, size_t memory_budget, bc_error *error) {
    BC_SCRATCH_BUFFER(result);
    bc_runtime runtime = {.monitor = &self->monitor, .memory_budget = memory_budget};
    BC_TRY(worker_order_run(order, &(worker_means){&runtime, cache, setting, fetch, self}, &result,
                            error));
    return worker_link_post(self->link, "application/octet-stream", &result, error, "/%s/result",
                            self->unit);
}

/* With a `worker`, only that one's attempt has failed. */
static bool post_failure(const attempt *self, const bc_error *failure, remote_worker_id worker) {
    BC_SCRATCH_BUFFER(text);
    bc_error error;
    json_auto_t *problem = api_problem(failure);
    bc_status status = problem ? store_dump(problem, &text, &error) : BC_ERR_MEMORY;
    if (status == BC_OK) {
        status = worker_link_post(self->link, "application/json", &text, &error,
                                  worker ? "/%s/failure?worker=%" PRIu64 : "/%s/failure",
                                  self->unit, worker);
    }
    return status == BC_OK || status == BC_ERR_NOT_FOUND;
}

static bool give_up(const attempt *self, const json_t *order, const char *reason) {
    const char *task = json_string_value(json_object_get(order, "task"));
    const char *pass = json_string_value(json_object_get(order, "pass"));
    bc_error failure;
    bc_error_set(&failure, BC_ERR_WORKER, "", -1, "", "Workers failed %d times at a %s %s. %s",
                 REMOTE_MAX_ATTEMPTS,
                 task   ? task
                 : pass ? pass
                        : "",
                 task ? "task" : "pass", reason);
    return post_failure(self, &failure, 0);
}

static bool handle_failure(const attempt *self, const json_t *order,
                           const remote_offering *offering, const bc_error *failure) {
    if (remote_is_jobs_fault(failure->status)) {
        return post_failure(self, failure, 0);
    }
    server_log("warning", "unit=%s attempt=%" PRIu64 " detail=\"%s\"", self->unit,
               offering->attempt, server_escape(failure->detail).text);
    if (offering->attempt < REMOTE_MAX_ATTEMPTS) {
        return post_failure(self, failure, offering->worker);
    }
    char host[HOST_NAME_MAX + 1] = "", reason[sizeof host + sizeof failure->detail + 32];
    gethostname(host, sizeof host);
    snprintf(reason, sizeof reason, "The last was on %s: %s", host, failure->detail);
    return give_up(self, order, reason);
}

bool worker_attempt(worker_link *link, worker_cache *cache, worker_setting *setting,
                    size_t memory_budget, const remote_offering *offering) {
    double now = server_now();
    attempt self = {
        {proceed, progress}, link, offering->unit.text, .reported = now, .answered = now};
    bc_error error;
    bc_status status =
        worker_link_get(link, &error, "/%s?worker=%" PRIu64, self.unit, offering->worker);
    if (status != BC_OK) {
        return status == BC_ERR_NOT_FOUND;
    }
    json_auto_t *order = NULL;
    if (worker_link_json(link, &order, &error) != BC_OK) {
        return handle_failure(&self, NULL, offering, &error);
    }
    if (order && remote_check_stamp(order, &error) != BC_OK) {
        return false;
    }
    if (offering->attempt > REMOTE_MAX_ATTEMPTS) {
        return give_up(&self, order,
                       "The last one fell silent: it crashed, was killed (perhaps for want of "
                       "memory) or lost the network. See the workers' logs.");
    }
    status = carry_out(&self, order, cache, setting, memory_budget, &error);
    return status == BC_OK || status == BC_ERR_NOT_FOUND || status == BC_ERR_CANCELLED ||
           handle_failure(&self, order, offering, &error);
}
