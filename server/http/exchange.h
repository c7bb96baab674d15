/* The server's inside. Only for server/http, and not for handlers, which have request.h. */
#pragma once

#include "server/http/metrics.h"
#include "server/http/request.h"

#include <netdb.h>

/* One request's way from its headers to its reply. The loop thread owns it. While `busy`, another
 * thread has `request`, `feeding` and `outcome`. */
typedef struct http_exchange {
    http_request request;
    enum { HTTP_HEADERS, HTTP_BODY, HTTP_COMPLETE } received;
    bool begun;          /* its stream */
    bool busy;           /* a step is running off the loop */
    bool suspended;      /* libmicrohttpd leaves the connection alone */
    bool answered;       /* request has the reply */
    bool hung_up;        /* the client will send no more */
    bool closed;         /* the connection is gone */
    bool last;           /* the connection closes after this reply */
    double sent_early;   /* when the reply was sent with the body still coming, or 0 */
    double last_heard;   /* from the client, or when reading last went on after a pause */
    double spared_until; /* by a stopping server, so that its reply gets out */
    int socket;
    uint64_t body_bytes;
    bc_buffer feeding; /* the part of the body that the stream is taking */

    http_handler *step;
    bc_error outcome;
    server_call call;

    char method[16], path[256], peer[64]; /* for the log */
    const char *code;                     /* of a problem */
    LIST_ENTRY(http_exchange) link;
} http_exchange;

struct http_server {
    http_options options;
    struct MHD_Daemon *daemon;
    char url[128];
    bool loopback, stopping;
    atomic_bool out_of_grace; /* it has been stopping for as long as a request may hold it up */
    double started;
    uv_poll_t readable;
    uv_prepare_t turn;
    uv_timer_t timeout, review;
    uv_async_t wake;
    int open_handles;
    LIST_HEAD(, http_exchange) exchanges;
    size_t connections, uploads;
    http_metrics metrics;
};

/* exchange.c: libmicrohttpd's two callbacks, and what a timer or a wake-up finds. */
enum MHD_Result http_on_request(void *context, struct MHD_Connection *connection, const char *path,
                                const char *method, const char *version, const char *bytes,
                                size_t *size, void **slot);
void http_on_completed(void *context, struct MHD_Connection *connection, void **slot,
                       enum MHD_RequestTerminationCode reason);
void http_exchange_review(http_exchange *exchange, double now);
/* Runs `step` on another thread. */
void http_exchange_offload(http_exchange *exchange, http_handler *step);
void http_exchange_suspend(http_exchange *exchange);

/* server.c: makes sure that exchanges are reviewed by then. */
void http_review_by(http_server *server, double time);

/* guard.c: sets the route, or refuses the request by its headers. */
bc_status http_admit(http_exchange *exchange, const char *method, const char *path,
                     bc_error *error);
bc_status http_fail_too_large(const http_request *request, bc_error *error);
/* For a Host header's value. */
bool http_is_loopback_host(const char *host);
bool http_is_listed_host(const char *host, const char *list);

/* response.c */
enum MHD_Result http_respond(http_exchange *exchange);
enum MHD_Result http_respond_out_of_memory(struct MHD_Connection *connection);
/* Sends the reply although the body is still coming, which libmicrohttpd cannot do. */
void http_respond_early(http_exchange *exchange);

/* download.c */
struct MHD_Response *http_download_response(http_exchange *exchange);
void http_download_free(struct http_download *download);

/* listener.c: a listening socket for server->options, and the server's `url` and `loopback`. */
bc_status http_listen(http_server *server, int *listener, bc_error *error);
