#include "server/worker/attempt.h"

#include "api/problem.h"
#include "server/base/clock.h"
#include "server/base/log.h"
#include "server/store/store.h"
#include "server/worker/order.h"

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

static bc_status carry_out(attempt *self, json_t *order, worker_cache *cache, size_t memory_budget,
                           bc_error *error) {
    BC_SCRATCH_BUFFER(result);
    bc_runtime runtime = {.monitor = &self->monitor, .memory_budget = memory_budget};
    BC_TRY(worker_order_run(order, &(worker_means){&runtime, cache, fetch, self}, &result, error));
    return worker_link_post(self->link, "application/octet-stream", &result, error, "/%s/result",
                            self->unit);
}

static worker_outcome post_failure(const attempt *self, const bc_error *failure) {
    BC_SCRATCH_BUFFER(text);
    bc_error error;
    json_auto_t *problem = api_problem(failure);
    bc_status status = problem ? store_dump(problem, &text, &error) : BC_ERR_MEMORY;
    if (status == BC_OK) {
        status = worker_link_post(self->link, "application/json", &text, &error, "/%s/failure",
                                  self->unit);
    }
    return status == BC_OK || status == BC_ERR_NOT_FOUND ? WORKER_SETTLED : WORKER_FAILED;
}

static worker_outcome give_up(const attempt *self, const json_t *order, const char *reason) {
    const char *task = json_string_value(json_object_get(order, "task"));
    const char *pass = json_string_value(json_object_get(order, "pass"));
    bc_error failure;
    bc_error_set(&failure, BC_ERR_WORKER, "", -1, "", "Workers failed %d times at a %s %s. %s",
                 REMOTE_MAX_ATTEMPTS,
                 task   ? task
                 : pass ? pass
                        : "",
                 task ? "task" : "pass", reason);
    return post_failure(self, &failure);
}

static worker_outcome handle_failure(const attempt *self, const json_t *order, uint64_t number,
                                     const bc_error *failure) {
    if (remote_is_jobs_fault(failure->status)) {
        return post_failure(self, failure);
    }
    server_log("warning", "unit=%s attempt=%llu detail=\"%s\"", self->unit,
               (unsigned long long)number, server_escape(failure->detail).text);
    if (number < REMOTE_MAX_ATTEMPTS) {
        return WORKER_FAILED;
    }
    char host[HOST_NAME_MAX + 1] = "", reason[sizeof host + sizeof failure->detail + 32];
    gethostname(host, sizeof host);
    snprintf(reason, sizeof reason, "The last was on %s: %s", host, failure->detail);
    return give_up(self, order, reason);
}

worker_outcome worker_attempt(worker_link *link, worker_cache *cache, size_t memory_budget,
                              const char *unit, uint64_t number) {
    double now = server_now();
    attempt self = {{proceed, progress}, link, unit, .reported = now, .answered = now};
    bc_error error;
    bc_status status = worker_link_get(link, &error, "/%s", unit);
    if (status != BC_OK) {
        return status == BC_ERR_NOT_FOUND ? WORKER_SETTLED : WORKER_DECLINED;
    }
    json_auto_t *order = NULL;
    if (worker_link_json(link, &order, &error) != BC_OK) {
        return handle_failure(&self, NULL, number, &error);
    }
    if (order && remote_check_stamp(order, &error) != BC_OK) {
        return WORKER_DECLINED;
    }
    if (number > REMOTE_MAX_ATTEMPTS) {
        return give_up(&self, order,
                       "The last one fell silent: it crashed, was killed (perhaps for want of "
                       "memory) or lost the network. See the workers' logs.");
    }
    status = carry_out(&self, order, cache, memory_budget, &error);
    if (status == BC_OK || status == BC_ERR_NOT_FOUND || status == BC_ERR_CANCELLED) {
        return status == BC_ERR_CANCELLED && !self.unwanted ? WORKER_DECLINED : WORKER_SETTLED;
    }
    return handle_failure(&self, order, number, &error);
}
