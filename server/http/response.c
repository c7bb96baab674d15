/* Putting a reply on the wire. */
#include "api/problem.h"
#include "server/base/clock.h"
#include "server/http/exchange.h"

#include <gnutls/gnutls.h>
#include <stdio.h>
#include <string.h>

static const char out_of_memory[] =
    "{\"type\":\"" API_PROBLEM_TYPE_PREFIX "out_of_memory\","
    "\"status\":503,\"title\":\"The service is out of memory\",\"code\":\"out_of_memory\","
    "\"detail\":\"Out of memory.\"}\n";

static bool add_header(struct MHD_Response *response, const char *name, const char *value) {
    return !name || !value || MHD_add_response_header(response, name, value) == MHD_YES;
}

static struct MHD_Response *response_of(const char *bytes, size_t size) {
    return MHD_create_response_from_buffer(size, (void *)bytes, MHD_RESPMEM_PERSISTENT);
}

static enum MHD_Result queue(struct MHD_Connection *connection, struct MHD_Response *response,
                             const http_request *reply, bool last) {
    if (!response) {
        return MHD_NO;
    }
    bool whole = add_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, reply->type) &&
                 add_header(response, reply->header_name, reply->header_value) &&
                 add_header(response, MHD_HTTP_HEADER_CACHE_CONTROL, "no-store") &&
                 add_header(response, MHD_HTTP_HEADER_X_CONTENT_TYPE_OPTIONS, "nosniff") &&
                 add_header(response, "X-Frame-Options", "SAMEORIGIN") &&
                 add_header(response, MHD_HTTP_HEADER_CONNECTION, last ? "close" : NULL);
    enum MHD_Result result =
        whole ? MHD_queue_response(connection, reply->status, response) : MHD_NO;
    MHD_destroy_response(response);
    return result;
}

enum MHD_Result http_respond_out_of_memory(struct MHD_Connection *connection) {
    http_request reply = {.status = MHD_HTTP_SERVICE_UNAVAILABLE,
                          .type = "application/problem+json"};
    return queue(connection, response_of(out_of_memory, strlen(out_of_memory)), &reply, true);
}

enum MHD_Result http_respond(http_exchange *exchange) {
    const http_request *request = &exchange->request;
    if (request->content.failed) {
        return http_respond_out_of_memory(request->connection);
    }
    /* The exchange, and so its content, lasts until the reply has been sent. */
    struct MHD_Response *response =
        request->download ? http_download_response(exchange)
                          : response_of(request->content.bytes, request->content.size);
    return queue(request->connection, response, request,
                 exchange->last || request->server->stopping);
}

/* Nothing else is being sent, so the socket's buffer has room for a problem document. */
static void send_now(const http_exchange *exchange, const char *bytes, size_t size) {
    const union MHD_ConnectionInfo *tls =
        MHD_get_connection_info(exchange->request.connection, MHD_CONNECTION_INFO_GNUTLS_SESSION);
    if (tls) {
        gnutls_record_send(tls->tls_session, bytes, size);
    } else {
        send(exchange->socket, bytes, size, MSG_NOSIGNAL);
    }
}

void http_respond_early(http_exchange *exchange) {
    const http_request *request = &exchange->request;
    const char *content = request->content.failed ? out_of_memory : request->content.bytes;
    const char *name = request->header_name;
    char reply[8192]; /* a bc_error with every character escaped */
    int size = snprintf(reply, sizeof reply,
                        "HTTP/1.1 %u %s\r\nConnection: close\r\nContent-Type: %s\r\n"
                        "X-Content-Type-Options: nosniff\r\n%s%s%s%sContent-Length: %zu\r\n\r\n%s",
                        request->status, MHD_get_reason_phrase_for(request->status), request->type,
                        name ? name : "", name ? ": " : "", name ? request->header_value : "",
                        name ? "\r\n" : "", strlen(content), content);
    send_now(exchange, reply, bc_min(size, sizeof reply - 1));
    exchange->sent_early = server_now();
}
