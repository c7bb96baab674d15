/* The HTTP server: libmicrohttpd, driven by the event loop. For the loop thread only. */
#pragma once

#include "server/jobs/jobs.h"

typedef struct {
    server_loop *loop;
    server_threads *threads;
    store *store;
    jobs_queue *jobs;
    remote_dispatch *dispatch;      /* or NULL */
    const char *listen;             /* HOST:PORT */
    const char *token;              /* or NULL */
    const char *tls_cert, *tls_key; /* PEM text, or NULL */
    const char *allowed_hosts;      /* separated by commas, or NULL */
    size_t max_upload, max_connections, idle_seconds;
    size_t compute_threads, max_memory; /* only to report */
} http_options;

typedef struct http_server http_server;

/* The options' text must outlive the server. */
bc_status http_start(const http_options *options, http_server **started, bc_error *error);
/* Such as "http://127.0.0.1:8470", with the port that was taken. */
const char *http_url(const http_server *server);
/* Any thread: has the requests that wait look again at what they wait for. */
void http_wake(void *server);
/* Answers the requests that wait, and runs the loop until no request is left. */
void http_stop(http_server *server);
/* After http_stop, and once nothing can call http_wake. */
void http_close(http_server *server);
