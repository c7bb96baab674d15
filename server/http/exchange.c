/* libmicrohttpd calls http_on_request once with the headers, once for each piece of the body, and
 * then with nothing until it has a reply. It repeats a call that ended in a suspension. */
#include "server/http/exchange.h"

#include "api/problem.h"
#include "server/base/clock.h"
#include "server/base/log.h"
#include "server/base/memory_limit.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/ioctl.h>

/* One part of a stream is parsed while the next arrives. With this much waiting, reading pauses. */
enum { STREAM_PART_BYTES = 1 << 20 };

void http_exchange_suspend(http_exchange *exchange) {
    if (!exchange->suspended) {
        exchange->suspended = true;
        MHD_suspend_connection(exchange->request.connection);
    }
}

static void resume(http_exchange *exchange) {
    if (exchange->suspended) {
        exchange->suspended = false;
        MHD_resume_connection(exchange->request.connection);
    }
}

static void refuse(http_exchange *exchange, const bc_error *failure) {
    if (exchange->answered) { /* a download broke off: only closing can tell the client */
        shutdown(exchange->socket, SHUT_RDWR);
    } else {
        http_reply_problem(&exchange->request, failure);
        exchange->answered = true;
    }
    exchange->code = api_problem_code(failure->status);
    if (api_problem_status(failure->status) >= 500 && failure->status != BC_ERR_BUSY) {
        server_log("error", "code=%s detail=\"%s\"", exchange->code,
                   server_escape(failure->detail).text);
    }
    if (exchange->received == HTTP_BODY && !exchange->closed) {
        http_respond_early(exchange);
    }
}

static void end_stream(http_request *request) {
    if (request->state) {
        request->route->stream->end(request);
        request->state = NULL;
    }
}

static bc_status feed_step(http_request *request, bc_error *error) {
    const bc_buffer *part = &((http_exchange *)request)->feeding;
    return request->route->stream->feed(request, part->bytes, part->size, error);
}

/* Also closes a download, which may be the last hold on a deleted file and so wait for the disk. */
static bc_status release_step(http_request *request, bc_error *error) {
    (void)error;
    end_stream(request);
    http_download_free(request->download);
    request->download = NULL;
    return BC_OK;
}

static void feed(http_exchange *exchange) {
    bc_buffer emptied = exchange->feeding;
    emptied.size = 0;
    exchange->feeding = exchange->request.body;
    exchange->request.body = emptied;
    http_exchange_offload(exchange, feed_step);
}

static void release(http_exchange *exchange) {
    http_request *request = &exchange->request;
    if (request->state || request->download) {
        http_exchange_offload(exchange, release_step);
        return;
    }
    request->server->uploads -= exchange->begun;
    LIST_REMOVE(exchange, link);
    bc_buffer_free(&exchange->feeding);
    bc_buffer_free(&request->body);
    bc_buffer_free(&request->content);
    free(exchange);
}

static void after_step(void *context) {
    http_exchange *exchange = context;
    http_request *request = &exchange->request;
    exchange->busy = false;
    exchange->last_heard = server_now();
    if (exchange->closed) {
        release(exchange);
        return;
    }
    if (exchange->outcome.status != BC_OK) {
        refuse(exchange, &exchange->outcome);
    } else if (request->status) {
        exchange->answered = true;
    } else if (request->route->stream && request->body.size > 0 && !request->body.failed) {
        feed(exchange);
    }
    resume(exchange);
}

static void run_step(void *context) {
    http_exchange *exchange = context;
    http_request *request = &exchange->request;
    exchange->outcome.status = exchange->step(request, &exchange->outcome);
    server_explain_memory(&exchange->outcome);
    if (exchange->outcome.status != BC_OK || request->status) {
        end_stream(request);
    }
    exchange->call.run = after_step;
    server_loop_post(request->service->loop, &exchange->call);
}

void http_exchange_offload(http_exchange *exchange, http_handler *step) {
    exchange->busy = true;
    exchange->step = step;
    exchange->call = (server_call){.run = run_step, .context = exchange};
    server_threads_run(exchange->request.service->threads, &exchange->call);
}

static enum MHD_Result take_headers(http_exchange *exchange) {
    http_request *request = &exchange->request;
    if (!exchange->answered && request->route->stream && !exchange->begun) {
        exchange->begun = true;
        request->server->uploads++;
        http_exchange_offload(exchange, request->route->stream->begin);
        http_exchange_suspend(exchange);
        return MHD_YES;
    }
    exchange->received = HTTP_BODY;
    exchange->last_heard = server_now();
    if (!exchange->answered) {
        return MHD_YES;
    }
    const char *expect = http_header(request, MHD_HTTP_HEADER_EXPECT);
    if (expect && strcasecmp(expect, "100-continue") == 0) {
        return http_respond(exchange);
    }
    const char *length = http_header(request, MHD_HTTP_HEADER_CONTENT_LENGTH);
    if (http_header(request, MHD_HTTP_HEADER_TRANSFER_ENCODING) ||
        (length && strcmp(length, "0") != 0)) {
        http_respond_early(exchange);
    }
    return MHD_YES;
}

static void take_body(http_exchange *exchange, const char *bytes, size_t size) {
    http_request *request = &exchange->request;
    bc_error error;
    exchange->body_bytes += size;
    exchange->last_heard = server_now();
    if (exchange->answered) {
        return;
    }
    if (!request->route->stream && exchange->body_bytes > request->route->max_body) {
        (void)http_fail_too_large(request, &error);
        refuse(exchange, &error);
        return;
    }
    bc_buffer_append(&request->body, bytes, size);
    if (exchange->busy) {
        if (request->body.size >= STREAM_PART_BYTES) {
            http_exchange_suspend(exchange);
        }
    } else if (bc_buffer_status(&request->body, &error) != BC_OK) {
        refuse(exchange, &error);
    } else if (request->route->stream) {
        feed(exchange);
    }
}

static void answer(http_exchange *exchange) {
    http_request *request = &exchange->request;
    const http_route *route = request->route;
    bc_error error;
    if (bc_buffer_status(&request->body, &error) != BC_OK ||
        (route->on_loop && route->on_loop(request, &error) != BC_OK)) {
        refuse(exchange, &error);
    } else if (request->status) {
        exchange->answered = true;
    } else if (request->waits_while) {
        http_review_by(request->server, request->wait_until);
    } else {
        http_exchange_offload(exchange, route->off_loop);
    }
}

static enum MHD_Result take_end(http_exchange *exchange) {
    exchange->received = HTTP_COMPLETE;
    if (exchange->sent_early) {
        return MHD_NO;
    }
    if (!exchange->busy && !exchange->answered) {
        answer(exchange);
    }
    if (exchange->answered) {
        return http_respond(exchange);
    }
    http_exchange_suspend(exchange);
    return MHD_YES;
}

static http_exchange *new_exchange(http_server *server, struct MHD_Connection *connection,
                                   const char *method, const char *path) {
    http_exchange *exchange = calloc(1, sizeof *exchange);
    if (!exchange) {
        return NULL;
    }
    exchange->request = (http_request){.server = server,
                                       .service = &server->options,
                                       .connection = connection,
                                       .started = server_now()};
    exchange->socket =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    snprintf(exchange->method, sizeof exchange->method, "%s", method);
    snprintf(exchange->path, sizeof exchange->path, "%s", path);
    const struct sockaddr *peer =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr;
    uv_ip_name(peer, exchange->peer, sizeof exchange->peer);
    LIST_INSERT_HEAD(&server->exchanges, exchange, link);
    http_review_by(server, exchange->request.started + 1);
    bc_error error;
    if (http_admit(exchange, method, path, &error) != BC_OK) {
        refuse(exchange, &error);
    }
    return exchange;
}

enum MHD_Result http_on_request(void *context, struct MHD_Connection *connection, const char *path,
                                const char *method, const char *version, const char *bytes,
                                size_t *size, void **slot) {
    (void)version;
    if (!*slot && !(*slot = new_exchange(context, connection, method, path))) {
        return http_respond_out_of_memory(connection);
    }
    http_exchange *exchange = *slot;
    if (*size > 0) {
        take_body(exchange, bytes, *size);
        *size = 0;
        return MHD_YES;
    }
    return exchange->received == HTTP_HEADERS ? take_headers(exchange) : take_end(exchange);
}

void http_on_completed(void *context, struct MHD_Connection *connection, void **slot,
                       enum MHD_RequestTerminationCode reason) {
    (void)connection;
    http_server *server = context;
    http_exchange *exchange = *slot;
    if (!exchange) {
        return;
    }
    *slot = NULL;
    const char *end = "";
    if (reason != MHD_REQUEST_TERMINATED_COMPLETED_OK && !exchange->sent_early) {
        end = reason == MHD_REQUEST_TERMINATED_TIMEOUT_REACHED ? " end=timeout" : " end=broken";
    }
    unsigned status = exchange->answered ? exchange->request.status : 0;
    double seconds = server_now() - exchange->request.started;
    http_metrics_count(&server->metrics, exchange->request.route, status, seconds,
                       exchange->body_bytes);
    const http_route *route = exchange->request.route;
    bool usual = status / 100 == 2 || status == MHD_HTTP_NOT_FOUND;
    if (!(route && route->quiet && usual)) {
        server_log("request",
                   "peer=%s method=\"%s\" path=\"%s\" status=%u received=%llu ms=%.1f%s%s%s",
                   exchange->peer, server_escape(exchange->method).text,
                   server_escape(exchange->path).text, status,
                   (unsigned long long)exchange->body_bytes, 1e3 * seconds,
                   exchange->code ? " code=" : "", exchange->code ? exchange->code : "", end);
    }
    exchange->closed = true;
    if (!exchange->busy) {
        release(exchange);
    }
}

/* libmicrohttpd does not watch a suspended connection, and can miss an end of input that arrives
 * together with the last bytes. */
static bool has_hung_up(int socket) {
    struct pollfd watch = {.fd = socket, .events = POLLRDHUP};
    return poll(&watch, 1, 0) > 0;
}

static bool has_unread_bytes(int socket) {
    int count = 0;
    return ioctl(socket, FIONREAD, &count) == 0 && count > 0;
}

static void review_body(http_exchange *exchange, double now) {
    size_t idle_seconds = exchange->request.service->idle_seconds;
    if (exchange->sent_early && now - exchange->sent_early > SERVER_DISCARD_SECONDS) {
        shutdown(exchange->socket, SHUT_RDWR);
    } else if (has_unread_bytes(exchange->socket)) {
        return;
    } else if (exchange->hung_up) {
        shutdown(exchange->socket, SHUT_RD);
    } else if (now < exchange->last_heard + idle_seconds) {
        http_review_by(exchange->request.server, exchange->last_heard + idle_seconds);
    } else if (!exchange->answered) {
        bc_error error;
        bc_error_set(&error, BC_ERR_TIMEOUT, "", -1, "",
                     "The body stopped coming for %zu s, which is bcored's --idle-timeout.",
                     idle_seconds);
        refuse(exchange, &error);
    }
}

void http_exchange_review(http_exchange *exchange, double now) {
    http_request *request = &exchange->request;
    if (exchange->closed || exchange->busy) {
        return;
    }
    exchange->hung_up = now - request->started >= 1 && has_hung_up(exchange->socket);
    if (request->waits_while) {
        if (http_wait(request, request->waits_while, request->wait_until - request->started)) {
            http_review_by(request->server, request->wait_until);
        } else {
            resume(exchange);
        }
    } else if (exchange->received == HTTP_BODY) {
        review_body(exchange, now);
    }
}
