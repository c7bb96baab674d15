#include "server/base/clock.h"
#include "server/http/exchange.h"

#include <gnutls/gnutls.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    CONNECTION_BYTES = 128 << 10, /* libmicrohttpd's buffers for one connection */
    SPARE_CONNECTIONS = 64,       /* past the limit, accepted only to be told so */
    REVIEW_SECONDS = 1
};

/* When stopping, how long replies and uploads that are under way may take to end. */
static const double grace_seconds = 0.5;

static void wake_loop(uv_timer_t *timer) {
    (void)timer;
}

static void on_readable(uv_poll_t *poll, int status, int events) {
    (void)poll, (void)status, (void)events;
}

/* Just before the loop sleeps, and so after anything that may have resumed a connection. The socket
 * watcher and the timeout only wake the loop. */
static void take_turn(uv_prepare_t *turn) {
    http_server *server = turn->data;
    MHD_UNSIGNED_LONG_LONG milliseconds;
    MHD_run(server->daemon);
    if (MHD_get_timeout(server->daemon, &milliseconds) == MHD_YES) {
        uv_timer_start(&server->timeout, wake_loop, milliseconds, 0);
    }
}

static void review(http_server *server) {
    double now = server_now();
    http_exchange *exchange;
    LIST_FOREACH(exchange, &server->exchanges, link) {
        http_exchange_review(exchange, now);
    }
    if (!LIST_EMPTY(&server->exchanges)) {
        http_review_by(server, now + REVIEW_SECONDS);
    }
}

static void on_review(uv_timer_t *timer) {
    review(timer->data);
}

static void on_wake(uv_async_t *wake) {
    review(wake->data);
}

void http_review_by(http_server *server, double time) {
    uv_update_time(&server->options.loop->uv);
    uint64_t milliseconds = (uint64_t)fmax(0, 1e3 * (time - server_now())) + 1;
    if (!uv_is_active((uv_handle_t *)&server->review) ||
        milliseconds < uv_timer_get_due_in(&server->review)) {
        uv_timer_start(&server->review, on_review, milliseconds, 0);
    }
}

void http_wake(void *server) {
    uv_async_send(&((http_server *)server)->wake);
}

/* Marks a connection that came when there was no room, so that it is refused and not an older one.
 */
static void count_connection(void *context, struct MHD_Connection *connection, void **slot,
                             enum MHD_ConnectionNotificationCode event) {
    (void)connection;
    http_server *server = context;
    server->connections += event == MHD_CONNECTION_NOTIFY_STARTED ? 1 : -1;
    *slot = server->connections > server->options.max_connections ? server : NULL;
}

/* libmicrohttpd would say only that it cannot start. */
static bc_status check_certificate(const http_options *options, bc_error *error) {
    gnutls_datum_t cert = {(unsigned char *)options->tls_cert, strlen(options->tls_cert)};
    gnutls_datum_t key = {(unsigned char *)options->tls_key, strlen(options->tls_key)};
    gnutls_certificate_credentials_t credentials;
    if (gnutls_certificate_allocate_credentials(&credentials) < 0) {
        return BC_FAIL_MEMORY(error);
    }
    int code = gnutls_certificate_set_x509_key_mem(credentials, &cert, &key, GNUTLS_X509_FMT_PEM);
    gnutls_certificate_free_credentials(credentials);
    if (code < 0) {
        return BC_FAIL(error, BC_ERR_FIELD,
                       "--tls-cert and --tls-key must be a certificate and its unencrypted key, as "
                       "PEM. %s",
                       gnutls_strerror(code));
    }
    return BC_OK;
}

static bc_status start_daemon(http_server *server, bc_error *error) {
    const http_options *options = &server->options;
    struct MHD_OptionItem tls[] = {
        {MHD_OPTION_HTTPS_MEM_CERT, 0, (void *)options->tls_cert},
        {MHD_OPTION_HTTPS_MEM_KEY, 0, (void *)options->tls_key},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, "NORMAL:-VERS-ALL:+VERS-TLS1.3:+VERS-TLS1.2"},
        {MHD_OPTION_END, 0, NULL}};
    unsigned flags = MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME;
    if (options->tls_cert) {
        BC_TRY(check_certificate(options, error));
        flags |= MHD_USE_TLS;
    } else {
        tls[0].option = MHD_OPTION_END;
    }
    int listener = -1;
    BC_TRY(http_listen(server, &listener, error));
    struct MHD_OptionItem settings[] = {
        {MHD_OPTION_LISTEN_SOCKET, listener, NULL},
        {MHD_OPTION_CONNECTION_LIMIT, (intptr_t)options->max_connections + SPARE_CONNECTIONS, NULL},
        {MHD_OPTION_CONNECTION_MEMORY_LIMIT, CONNECTION_BYTES, NULL},
        /* A second later, so that a stalled body is first told why. */
        {MHD_OPTION_CONNECTION_TIMEOUT, (intptr_t)options->idle_seconds + 1, NULL},
        {MHD_OPTION_SIGPIPE_HANDLED_BY_APP, 1, NULL},
        {MHD_OPTION_END, 0, NULL}};
    server->daemon = MHD_start_daemon(
        flags, 0, NULL, NULL, http_on_request, server, MHD_OPTION_ARRAY, settings, MHD_OPTION_ARRAY,
        tls, MHD_OPTION_NOTIFY_COMPLETED, http_on_completed, server, MHD_OPTION_NOTIFY_CONNECTION,
        count_connection, server, MHD_OPTION_END);
    return server->daemon ? BC_OK : BC_FAIL(error, BC_ERR_IO, "Cannot start the HTTP server.");
}

static bc_status join_loop(http_server *server, bc_error *error) {
    uv_loop_t *loop = &server->options.loop->uv;
    int epoll = MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
    int code = uv_poll_init(loop, &server->readable, epoll);
    if (code != 0) {
        MHD_stop_daemon(server->daemon);
        return BC_FAIL(error, BC_ERR_IO, "Cannot watch the HTTP server: %s.", uv_strerror(code));
    }
    uv_prepare_init(loop, &server->turn);
    uv_timer_init(loop, &server->timeout);
    uv_timer_init(loop, &server->review);
    uv_async_init(loop, &server->wake, on_wake); /* shares the loop's descriptor: cannot fail */
    server->turn.data = server->review.data = server->wake.data = server;
    uv_poll_start(&server->readable, UV_READABLE, on_readable);
    uv_prepare_start(&server->turn, take_turn);
    return BC_OK;
}

bc_status http_start(const http_options *options, http_server **started, bc_error *error) {
    http_server *server = calloc(1, sizeof *server);
    if (!server) {
        return BC_FAIL_MEMORY(error);
    }
    server->options = *options;
    server->started = server_now();
    bc_status status = start_daemon(server, error);
    if (status == BC_OK) {
        status = join_loop(server, error);
    }
    if (status != BC_OK) {
        free(server);
        return status;
    }
    *started = server;
    return BC_OK;
}

const char *http_url(const http_server *server) {
    return server->url;
}

static void run_briefly(http_server *server) {
    http_review_by(server, server_now() + 0.005);
    uv_run(&server->options.loop->uv, UV_RUN_ONCE);
}

void http_stop(http_server *server) {
    server->stopping = true;
    int listener = MHD_quiesce_daemon(server->daemon);
    if (listener >= 0) {
        close(listener);
    }
    /* libmicrohttpd must not be stopped with a suspended connection, so every exchange is seen to
     * its end. One that depends on its client is cut off after the grace, which for a reply
     * starts when it is ready. */
    for (double cut_off = server_now() + grace_seconds; !LIST_EMPTY(&server->exchanges);) {
        server->out_of_grace = server_now() > cut_off;
        http_exchange *exchange;
        LIST_FOREACH(exchange, &server->exchanges, link) {
            if (exchange->received == HTTP_COMPLETE && !exchange->answered) {
                exchange->spared_until = server_now() + grace_seconds;
            }
            if (!exchange->closed && server_now() > fmax(cut_off, exchange->spared_until)) {
                shutdown(exchange->socket, SHUT_RDWR);
            }
        }
        run_briefly(server);
    }
    uv_prepare_stop(&server->turn);
    uv_poll_stop(&server->readable);
    MHD_stop_daemon(server->daemon);
}

static void on_closed(uv_handle_t *handle) {
    http_server *server = handle->data;
    if (--server->open_handles == 0) {
        free(server);
    }
}

void http_close(http_server *server) {
    uv_handle_t *handles[] = {(uv_handle_t *)&server->readable, (uv_handle_t *)&server->turn,
                              (uv_handle_t *)&server->timeout, (uv_handle_t *)&server->review,
                              (uv_handle_t *)&server->wake};
    server->open_handles = BC_COUNT(handles);
    for (size_t i = 0; i < BC_COUNT(handles); i++) {
        handles[i]->data = server;
        uv_close(handles[i], on_closed);
    }
}
