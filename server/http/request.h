/* A request as a route's handlers see it. They get the request to themselves, on the loop thread or
 * off it, and either set its reply or fail, which becomes a problem document. */
#pragma once

#include "server/base/limits.h"
#include "server/http/server.h"

#include <microhttpd.h>
#include <stdatomic.h>

typedef struct http_request http_request;
typedef bc_status http_handler(http_request *request, bc_error *error);

/* A body that is taken as it arrives. These run off the loop, one at a time. */
typedef struct {
    http_handler *begin;
    bc_status (*feed)(http_request *request, const void *bytes, size_t size, bc_error *error);
    /* Called once, however the request ends, if `begin` has set request->state. */
    void (*end)(http_request *request);
} http_stream;

typedef struct {
    const char *method;
    const char *path;         /* each {name} matches one segment */
    const char *const *query; /* the parameters that it takes; ends with NULL */
    bool open;                /* needs no token */
    bool quiet;               /* so frequent that only faults are logged */
    http_handler *on_headers; /* optional, on the loop: may refuse before the body is read */
    size_t max_body;          /* of a body that is gathered in request->body */
    const http_stream *stream;
    /* The first must not block. The second runs unless the first replied, failed or waits. */
    http_handler *on_loop, *off_loop;
} http_route;

enum { HTTP_PATH_ARGUMENTS = 2, HTTP_ARGUMENT_BYTES = 256 };

struct http_request {
    http_server *server;
    const http_options *service;
    struct MHD_Connection *connection;
    const http_route *route;
    char arguments[HTTP_PATH_ARGUMENTS][HTTP_ARGUMENT_BYTES]; /* the path's {names}, in order */
    double started;                                           /* by server_now */
    bc_buffer body;
    void *state; /* the stream's own */

    unsigned status;   /* 0 until there is a reply */
    const char *type;  /* of the reply: a string literal */
    bc_buffer content; /* of the reply, unless it is a download */
    struct http_download *download;
    const char *header_name; /* one more header of the reply, or NULL */
    char header_value[512];  /* the longest is a content security policy */

    /* Set by http_wait. */
    bool (*waits_while)(http_request *request);
    double wait_until;
};

/* NULL if absent. */
const char *http_header(const http_request *request, const char *name);
const char *http_query(const http_request *request, const char *name);
/* These keep `*value` if the parameter is absent. */
bc_status http_query_number(const http_request *request, const char *name, double min, double max,
                            bool whole, double *value, bc_error *error);
bc_status http_query_flag(const http_request *request, const char *name, bool *value,
                          bc_error *error);
/* From ?limit= and ?after=. */
bc_status http_query_page(const http_request *request, store_page *page, bc_error *error);
/* The gathered body, as a new reference. */
bc_status http_body_json(const http_request *request, json_t **value, bc_error *error);
/* Becomes true when a stopping daemon wants long work given up. It outlives the request. */
const atomic_bool *http_out_of_grace(const http_request *request);

/* Replies with request->content. */
bc_status http_reply(http_request *request, unsigned status, const char *type, bc_error *error);
/* Fails with BC_ERR_MEMORY if `value` is NULL. */
bc_status http_reply_json(http_request *request, unsigned status, const json_t *value,
                          bc_error *error);
/* Off the loop. Takes `file`, also on failure, and sends it without blocking the loop. */
bc_status http_reply_file(http_request *request, const store_file *file, const char *type,
                          bc_error *error);
/* The value must be the server's own text, never a user's. */
void http_reply_header(http_request *request, const char *name, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* Replaces the reply. Cannot fail. */
void http_reply_problem(http_request *request, const bc_error *failure);

/* For on_loop. If the condition holds, and less than `seconds` have passed since the request came,
 * gives true: the handler then returns, and is called again when either ends. See http_wake. */
bool http_wait(http_request *request, bool (*condition)(http_request *request), double seconds);
