/* /v1/health, and /metrics in Prometheus's text format. */
#include "server/http/metrics.h"

#include "api/version.h"
#include "server/base/clock.h"
#include "server/http/exchange.h"

#include <cblas.h>
#include <inttypes.h>
#include <malloc.h>
#include <math.h>
#include <sys/resource.h>

static const double time_bounds[HTTP_TIME_BUCKETS] = {0.001, 0.005, 0.025, 0.1,     0.5,
                                                      2.5,   10,    60,    INFINITY};

bc_status http_health(http_request *request, bc_error *error) {
    const http_options *service = request->service;
    jobs_figures jobs = jobs_measure(service->jobs);
    json_auto_t *health = json_pack(
        "{ss ss sI sI sI ss s{sI sI} sI}", "status", "ok", "version", BCORE_VERSION, "threads",
        (json_int_t)service->compute_threads, "max_memory", (json_int_t)service->max_memory,
        "max_upload", (json_int_t)service->max_upload, "blas_kernel", openblas_get_corename(),
        "jobs", "queued", (json_int_t)jobs.queued, "running", (json_int_t)jobs.running,
        "uptime_seconds", (json_int_t)(server_now() - request->server->started));
    return http_reply_json(request, MHD_HTTP_OK, health, error);
}

void http_metrics_count(http_metrics *metrics, const http_route *route, unsigned status,
                        double seconds, uint64_t received_bytes) {
    http_route_metrics *counts =
        &metrics->routes[route ? (size_t)(route - http_routes) : http_route_count];
    size_t bucket = 0;
    while (seconds > time_bounds[bucket]) {
        bucket++;
    }
    counts->replies[status / 100]++;
    counts->times[bucket]++;
    counts->seconds += seconds;
    metrics->received_bytes += received_bytes;
}

static void describe(bc_buffer *text, const char *name, const char *type, const char *help) {
    bc_buffer_printf(text, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

static void write_single(bc_buffer *text, const char *name, const char *type, const char *help,
                         double value) {
    describe(text, name, type, help);
    bc_buffer_printf(text, "%s %.15g\n", name, value);
}

typedef struct {
    char text[128];
} labels;

static labels labels_of(size_t route) {
    labels made;
    bool known = route < http_route_count;
    snprintf(made.text, sizeof made.text, "method=\"%s\",route=\"%s\"",
             known ? http_routes[route].method : "other",
             known ? http_routes[route].path : "other");
    return made;
}

static void write_replies(bc_buffer *text, const http_metrics *metrics) {
    static const char name[] = "bcore_http_requests_total";
    static const char *const classes[] = {"none", "1xx", "2xx", "3xx", "4xx", "5xx"};
    describe(text, name, "counter", "Requests that have ended, by route and class of status.");
    for (size_t route = 0; route <= http_route_count; route++) {
        for (size_t i = 0; i < HTTP_STATUS_CLASSES; i++) {
            if (metrics->routes[route].replies[i]) {
                bc_buffer_printf(text, "%s{%s,status=\"%s\"} %" PRIu64 "\n", name,
                                 labels_of(route).text, classes[i],
                                 metrics->routes[route].replies[i]);
            }
        }
    }
}

static void write_times(bc_buffer *text, const http_metrics *metrics) {
    static const char name[] = "bcore_http_request_duration_seconds";
    describe(text, name, "histogram", "Time from a request's headers to its end.");
    for (size_t route = 0; route <= http_route_count; route++) {
        const http_route_metrics *counts = &metrics->routes[route];
        if (counts->seconds == 0) {
            continue;
        }
        labels shared = labels_of(route);
        uint64_t total = 0;
        for (size_t i = 0; i < HTTP_TIME_BUCKETS; i++) {
            char bound[16] = "+Inf";
            if (isfinite(time_bounds[i])) {
                snprintf(bound, sizeof bound, "%g", time_bounds[i]);
            }
            total += counts->times[i];
            bc_buffer_printf(text, "%s_bucket{%s,le=\"%s\"} %" PRIu64 "\n", name, shared.text,
                             bound, total);
        }
        bc_buffer_printf(text, "%s_sum{%s} %.6f\n%s_count{%s} %" PRIu64 "\n", name, shared.text,
                         counts->seconds, name, shared.text, total);
    }
}

static void write_jobs(bc_buffer *text, const http_options *service) {
    static const char ended[] = "bcore_jobs_ended_total";
    jobs_figures jobs = jobs_measure(service->jobs);
    write_single(text, "bcore_jobs_queued", "gauge", "Jobs that wait to run.", jobs.queued);
    write_single(text, "bcore_jobs_running", "gauge", "Jobs that run.", jobs.running);
    describe(text, ended, "counter", "Jobs that have ended, by state.");
    for (store_state state = STORE_SUCCEEDED; state < STORE_STATE_COUNT; state++) {
        bc_buffer_printf(text, "%s{state=\"%s\"} %" PRIu64 "\n", ended, store_state_names[state],
                         jobs.ended[state]);
    }
    write_single(text, "bcore_job_seconds_total", "counter", "Running time of the ended jobs.",
                 jobs.run_seconds);
    write_single(text, "bcore_memory_granted_bytes", "gauge", "Budgets of the running jobs.",
                 jobs.memory);
    write_single(text, "bcore_memory_limit_bytes", "gauge", "--max-memory.", service->max_memory);
    write_single(text, "bcore_threads", "gauge", "--threads.", service->compute_threads);
}

static void write_work(bc_buffer *text, remote_dispatch *dispatch) {
    static const char bytes[] = "bcore_work_bytes_total";
    remote_figures work = remote_measure(dispatch);
    write_single(text, "bcore_work_queue_up", "gauge", "1 while the queue in NATS answers.",
                 work.queue_ready);
    write_single(text, "bcore_workers", "gauge", "Workers that have been heard from.",
                 work.workers);
    write_single(text, "bcore_work_open", "gauge", "Units of work that await a result.", work.open);
    write_single(text, "bcore_work_taken_total", "counter", "Attempts that workers began.",
                 work.taken);
    write_single(text, "bcore_work_ended_total", "counter", "Units that got a result or failed.",
                 work.ended);
    describe(text, bytes, "counter", "Bytes of bodies to and from workers.");
    bc_buffer_printf(text, "%s{kind=\"order\"} %" PRIu64 "\n", bytes, work.order_bytes);
    bc_buffer_printf(text, "%s{kind=\"shard\"} %" PRIu64 "\n", bytes, work.shard_bytes);
    bc_buffer_printf(text, "%s{kind=\"result\"} %" PRIu64 "\n", bytes, work.result_bytes);
}

bc_status http_metrics_of_loop(http_request *request, bc_error *error) {
    const http_server *server = request->server;
    bc_buffer *text = &request->content;
    describe(text, "bcore_build_info", "gauge", "The version, as a label.");
    bc_buffer_printf(text, "bcore_build_info{version=\"" BCORE_VERSION "\"} 1\n");
    write_replies(text, &server->metrics);
    write_times(text, &server->metrics);
    write_single(text, "bcore_http_received_bytes_total", "counter", "Bytes of request bodies.",
                 server->metrics.received_bytes);
    write_single(text, "bcore_http_connections", "gauge", "Open connections.", server->connections);
    write_single(text, "bcore_uploads", "gauge", "Uploads in progress.", server->uploads);
    write_jobs(text, request->service);
    if (request->service->dispatch) {
        write_work(text, request->service->dispatch);
    }
    return bc_buffer_status(text, error);
}

bc_status http_metrics_of_store(http_request *request, bc_error *error) {
    bc_buffer *text = &request->content;
    store_usage usage;
    BC_TRY(store_measure(request->service->store, &usage, error));
    write_single(text, "bcore_store_datasets", "gauge", "Stored datasets.", usage.datasets);
    write_single(text, "bcore_store_jobs", "gauge", "Stored jobs, in any state.", usage.jobs);
    write_single(text, "bcore_store_free_bytes", "gauge", "Free space on the data folder's disk.",
                 usage.free_bytes);
    struct mallinfo2 heap = mallinfo2();
    write_single(text, "bcore_heap_bytes", "gauge", "Memory that is allocated and not freed.",
                 heap.uordblks + heap.hblkhd);
    size_t resident = 0;
    struct rusage used;
    if (uv_resident_set_memory(&resident) == 0 && getrusage(RUSAGE_SELF, &used) == 0) {
        write_single(text, "process_resident_memory_bytes", "gauge",
                     "Resident memory, with mapped columns.", resident);
        write_single(text, "process_cpu_seconds_total", "counter", "User and system time.",
                     used.ru_utime.tv_sec + used.ru_stime.tv_sec +
                         1e-6 * (used.ru_utime.tv_usec + used.ru_stime.tv_usec));
    }
    return http_reply(request, MHD_HTTP_OK, "text/plain; version=0.0.4; charset=utf-8", error);
}
