/* bcored: starts each part on those before it, serves until a signal, and stops them in reverse. */
#include "api/version.h"
#include "server/base/limits.h"
#include "server/base/log.h"
#include "server/config.h"
#include "server/http/server.h"
#include "server/machine.h"
#include "server/maintenance.h"
#include "server/store/lost_pages.h"
#include "server/worker/worker.h"

#include <cblas.h>
#include <signal.h>
#include <string.h>

enum { EXIT_STOPPED = 0, EXIT_CANNOT_START = 1, EXIT_USAGE = 2, EXIT_DAMAGED = 3 };

static const int stop_signals[] = {SIGTERM, SIGINT, SIGHUP};

typedef struct {
    server_loop loop;
    uv_signal_t signals[BC_COUNT(stop_signals)];
    size_t signal_count;
    jobs_pool pool;
    server_threads *threads;
    store *store;
    remote_dispatch *dispatch;
    jobs_queue *jobs;
    http_server *http;
} service;

static void on_signal(uv_signal_t *handle, int number) {
    server_log("stopping", "signal=%s", sigabbrev_np(number));
    uv_stop(handle->loop);
}

static bc_status catch_signals(service *self, bc_error *error) {
    for (size_t i = 0; i < BC_COUNT(stop_signals); i++) {
        struct sigaction inherited;
        if (stop_signals[i] == SIGHUP && sigaction(SIGHUP, NULL, &inherited) == 0 &&
            inherited.sa_handler == SIG_IGN) {
            break; /* under nohup */
        }
        int code = uv_signal_init(&self->loop.uv, &self->signals[i]);
        if (code == 0) {
            self->signal_count++;
            /* Once only, so that a second signal ends the process at once. */
            code = uv_signal_start_oneshot(&self->signals[i], on_signal, stop_signals[i]);
        }
        if (code != 0) {
            return BC_FAIL(error, BC_ERR_IO, "Cannot catch signals: %s.", uv_strerror(code));
        }
    }
    return BC_OK;
}

static bc_status start(service *self, const server_config *config, bc_error *error) {
    jobs_pool_init(&self->pool, &self->loop, config->threads);
    BC_TRY(server_threads_new(&self->threads, error));
    store_catch_lost_pages();
    BC_TRY(store_open(config->data_dir, &self->store, error));
    if (config->nats.url) {
        BC_TRY(remote_dispatch_open(&config->nats, config->data_dir, config->worker_timeout,
                                    &self->dispatch, error));
    }
    jobs_options jobs = {.store = self->store,
                         .dispatch = self->dispatch,
                         .pool = &self->pool,
                         .threads = self->threads,
                         .max_memory = config->max_memory,
                         .max_running = config->max_running,
                         .max_young = bc_max(SERVER_YOUNG_JOBS, 2 * config->threads),
                         .max_queue = config->max_queue};
    BC_TRY(jobs_open(&jobs, &self->jobs, error));
    http_options http = {.loop = &self->loop,
                         .threads = self->threads,
                         .store = self->store,
                         .jobs = self->jobs,
                         .dispatch = self->dispatch,
                         .listen = config->listen,
                         .token = config->token,
                         .tls_cert = config->tls_cert,
                         .tls_key = config->tls_key,
                         .allowed_hosts = config->allow_host,
                         .max_upload = config->max_upload,
                         .max_connections = config->max_connections,
                         .idle_seconds = config->idle_timeout,
                         .compute_threads = config->threads,
                         .max_memory = config->max_memory};
    BC_TRY(http_start(&http, &self->http, error));
    server_log("started", "version=%s url=%s data_dir=\"%s\" threads=%zu max_memory=%zu blas=%s",
               BCORE_VERSION, http_url(self->http), server_escape(config->data_dir).text,
               config->threads, config->max_memory, openblas_get_corename());
    printf("listening on %s\n", http_url(self->http));
    fflush(stdout);
    jobs_start(self->jobs, http_wake, self->http);
    return BC_OK;
}

/* Also after a start that failed halfway. */
static void stop(service *self) {
    if (self->http) {
        jobs_stop(self->jobs);
        http_stop(self->http);
    }
    jobs_close(self->jobs);
    remote_dispatch_close(self->dispatch);
    server_threads_free(self->threads);
    store_close(self->store);
    if (self->http) {
        http_close(self->http);
    }
    for (size_t i = 0; i < self->signal_count; i++) {
        uv_close((uv_handle_t *)&self->signals[i], NULL);
    }
    server_loop_free(&self->loop);
}

static bc_status run(service *self, const server_config *config, bc_error *error) {
    BC_TRY(catch_signals(self, error));
    if (config->worker) {
        worker_options options = {
            .broker = config->nats,
            .coordinator = {config->coordinator, config->token, config->coordinator_ca},
            .threads = config->threads,
            .max_memory = config->max_memory,
            .max_cache = config->max_cache};
        return worker_run(&options, &self->loop, error);
    }
    BC_TRY(start(self, config, error));
    uv_run(&self->loop.uv, UV_RUN_DEFAULT);
    return BC_OK;
}

static bc_status serve(const server_config *config, bc_error *error) {
    BC_TRY(server_set_up_process(config->threads, config->max_memory, error));
    service self = {0};
    BC_TRY(server_loop_init(&self.loop, error));
    bc_status status = run(&self, config, error);
    stop(&self);
    return status;
}

int main(int argc, char **argv) {
    /* First, because starting again would find a token that came through a pipe already read. */
    server_set_up_blas(argv);
    BC_SCRATCH(arena);
    server_config config;
    bc_error error;
    bc_status status = server_config_read(argc, argv, &arena, &config, &error);
    if (status == BC_OK && config.help) {
        server_config_help(stdout);
    } else if (status == BC_OK && config.version) {
        puts("bcored " BCORE_VERSION);
    } else if (status == BC_OK && (config.verify || config.backup)) {
        status = server_maintain(&config, &error);
    } else if (status == BC_OK) {
        status = serve(&config, &error);
    }
    if (status == BC_OK) {
        return EXIT_STOPPED;
    }
    fprintf(stderr, "bcored: %s\n", error.detail);
    if (status == BC_ERR_CORRUPT && (config.verify || config.backup)) {
        return EXIT_DAMAGED;
    }
    return status == BC_ERR_FIELD || status == BC_ERR_UNKNOWN_FIELD ? EXIT_USAGE
                                                                    : EXIT_CANNOT_START;
}
