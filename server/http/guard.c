/* What is decided from a request's headers: who is let in, to which route, and within what size. */
#include "server/base/log.h"
#include "server/http/exchange.h"
#include "server/http/routes.h"

#include <arpa/inet.h>
#include <gnutls/crypto.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* The length of "name" in "name:port", or of "[address]" in "[address]:port". */
static size_t name_length(const char *host) {
    const char *bracket = host[0] == '[' ? strchr(host, ']') : NULL;
    return bracket ? (size_t)(bracket + 1 - host) : strcspn(host, ":");
}

bool http_is_listed_host(const char *host, const char *list) {
    size_t length = name_length(host);
    while (list && *(list += strspn(list, ", "))) {
        size_t size = strcspn(list, ", ");
        if (size == length && strncasecmp(list, host, length) == 0) {
            return true;
        }
        list += size;
    }
    return false;
}

bool http_is_loopback_host(const char *host) {
    char name[INET_ADDRSTRLEN + 1];
    struct in_addr address;
    snprintf(name, sizeof name, "%.*s", (int)name_length(host), host);
    return http_is_listed_host(host, "localhost,[::1]") ||
           (inet_pton(AF_INET, name, &address) == 1 && ntohl(address.s_addr) >> 24 == 127);
}

/* A web page can point its own name at 127.0.0.1, and is then its own origin, but its Host tells.
 * On any other address the token keeps it out, so names are checked only if some are listed. */
static bc_status check_host(const http_request *request, const char *host, bc_error *error) {
    const char *allowed = request->service->allowed_hosts;
    const char *origin = http_header(request, MHD_HTTP_HEADER_ORIGIN);
    if (host && (request->server->loopback || allowed) && !http_is_loopback_host(host) &&
        !http_is_listed_host(host, allowed)) {
        return BC_FAIL(error, BC_ERR_FORBIDDEN,
                       "The Host \"%.100s\" is not this service's. Use localhost, or give the "
                       "name to bcored's --allow-host.",
                       server_escape(host).text);
    }
    const char *site = origin ? strstr(origin, "://") : NULL;
    if (origin && !(site && host && strcasecmp(site + strlen("://"), host) == 0)) {
        return BC_FAIL(error, BC_ERR_FORBIDDEN,
                       "A web page from another Origin, \"%.100s\", may not use this service.",
                       server_escape(origin).text);
    }
    return BC_OK;
}

/* Digests have one length, so the time taken tells nothing of the token's length either. */
static bool same_secret(const char *given, const char *secret) {
    unsigned char first[32], second[32];
    return gnutls_hash_fast(GNUTLS_DIG_SHA256, given, strlen(given), first) == 0 &&
           gnutls_hash_fast(GNUTLS_DIG_SHA256, secret, strlen(secret), second) == 0 &&
           gnutls_memcmp(first, second, sizeof first) == 0;
}

static bc_status check_token(const http_request *request, bc_error *error) {
    static const char scheme[] = "Bearer ";
    if (!request->service->token || (request->route && request->route->open)) {
        return BC_OK;
    }
    const char *given = http_header(request, MHD_HTTP_HEADER_AUTHORIZATION);
    if (!given || strncasecmp(given, scheme, strlen(scheme)) != 0) {
        return BC_FAIL(error, BC_ERR_UNAUTHORIZED,
                       "Send the service's token as \"Authorization: Bearer TOKEN\".");
    }
    given += strlen(scheme);
    if (!same_secret(given + strspn(given, " "), request->service->token)) {
        return BC_FAIL(error, BC_ERR_UNAUTHORIZED,
                       "The token is wrong. Send the one in bcored's --token-file.");
    }
    return BC_OK;
}

typedef struct {
    const char *const *names;
    size_t count;
    uint32_t seen; /* a bit for each name */
    bc_status status;
    bc_error *error;
} query_check;

static bc_status check_parameter(query_check *check, const char *name, bool has_nul) {
    bc_strings names = {.items = (const char **)check->names, .count = check->count};
    ptrdiff_t index = bc_strings_find(&names, name);
    if (index < 0 && check->count == 0) {
        return BC_FAIL(check->error, BC_ERR_UNKNOWN_FIELD,
                       "This route takes no query, so remove \"%.40s\".", server_escape(name).text);
    }
    if (index < 0) {
        char all[128] = "";
        for (size_t i = 0; i < check->count; i++) {
            size_t used = strlen(all);
            snprintf(all + used, sizeof all - used, "%s%s", i ? ", " : "", check->names[i]);
        }
        return BC_FAIL(
            check->error, BC_ERR_UNKNOWN_FIELD,
            "The query has no parameter \"%.40s\". Did you mean \"%s\"? This route takes %s.",
            server_escape(name).text, bc_nearest_name(name, check->names, check->count), all);
    }
    if (has_nul || check->seen & (1U << index)) {
        return BC_FAIL(check->error, BC_ERR_FIELD,
                       "The query must give \"%s\" once, and with no NUL in it.", name);
    }
    check->seen |= 1U << index;
    return BC_OK;
}

static enum MHD_Result visit_parameter(void *context, enum MHD_ValueKind kind, const char *name,
                                       size_t name_size, const char *value, size_t value_size) {
    (void)kind;
    query_check *check = context;
    if (name_size > 0) {
        bool has_nul = strlen(name) != name_size || (value && strlen(value) != value_size);
        check->status = check_parameter(check, name, has_nul);
    }
    return check->status == BC_OK ? MHD_YES : MHD_NO;
}

static bc_status check_query(const http_request *request, bc_error *error) {
    query_check check = {.names = request->route->query, .error = error};
    while (check.names && check.names[check.count]) {
        check.count++;
    }
    MHD_get_connection_values_n(request->connection, MHD_GET_ARGUMENT_KIND, visit_parameter,
                                &check);
    return check.status;
}

bc_status http_fail_too_large(const http_request *request, bc_error *error) {
    if (request->route->stream) {
        return BC_FAIL(error, BC_ERR_TOO_LARGE,
                       "The upload is larger than the limit of %zu bytes. Send less, or raise "
                       "bcored's --max-upload.",
                       request->service->max_upload);
    }
    return BC_FAIL(error, BC_ERR_TOO_LARGE, "The body is larger than this route's %zu bytes.",
                   request->route->max_body);
}

static bc_status check_length(const http_request *request, bc_error *error) {
    const char *length = http_header(request, MHD_HTTP_HEADER_CONTENT_LENGTH);
    size_t most = request->route->stream ? request->service->max_upload : request->route->max_body;
    return length && strtoull(length, NULL, 10) > most ? http_fail_too_large(request, error)
                                                       : BC_OK;
}

static bc_status check_room(http_exchange *exchange, bc_error *error) {
    const http_server *server = exchange->request.server;
    if (server->stopping) {
        return BC_FAIL(error, BC_ERR_BUSY, "The daemon is stopping. Try again later.");
    }
    bool came_late =
        MHD_get_connection_info(exchange->request.connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)
            ->socket_context;
    if (came_late && server->connections > server->options.max_connections) {
        exchange->last = true;
        return BC_FAIL(error, BC_ERR_BUSY,
                       "There are too many connections: --max-connections is %zu. Try again later.",
                       server->options.max_connections);
    }
    size_t header_bytes = MHD_get_connection_info(exchange->request.connection,
                                                  MHD_CONNECTION_INFO_REQUEST_HEADER_SIZE)
                              ->header_size;
    if (header_bytes > SERVER_MAX_HEADER_BYTES) {
        return BC_FAIL(error, BC_ERR_TOO_LARGE,
                       "The request's line and headers are larger than the limit of %d bytes.",
                       SERVER_MAX_HEADER_BYTES);
    }
    return BC_OK;
}

/* A target in absolute form, "http://host/path", names the host in place of the Host header
 * (RFC 9112, 3.2.2). Any other target is left as it is. */
static bc_status split_target(const char **path, char authority[NI_MAXHOST], bc_error *error) {
    size_t scheme = strncasecmp(*path, "http://", strlen("http://")) == 0     ? strlen("http://")
                    : strncasecmp(*path, "https://", strlen("https://")) == 0 ? strlen("https://")
                                                                              : 0;
    if (scheme == 0) {
        return BC_OK;
    }
    const char *start = *path + scheme;
    size_t length = strcspn(start, "/");
    if (length == 0 || length >= NI_MAXHOST || memchr(start, '@', length)) {
        return BC_FAIL(error, BC_ERR_MALFORMED,
                       "The request's target must name a host, and no user or password.");
    }
    snprintf(authority, length + 1, "%s", start);
    *path = start[length] ? start + length : "/";
    return BC_OK;
}

bc_status http_admit(http_exchange *exchange, const char *method, const char *path,
                     bc_error *error) {
    http_request *request = &exchange->request;
    char authority[NI_MAXHOST] = "";
    BC_TRY(split_target(&path, authority, error));
    bc_error unrouted;
    bc_status routed = http_route_find(request, method, path, &unrouted);
    BC_TRY(check_room(exchange, error));
    BC_TRY(check_host(request, *authority ? authority : http_header(request, MHD_HTTP_HEADER_HOST),
                      error));
    BC_TRY(check_token(request, error));
    if (routed != BC_OK) {
        *error = unrouted;
        return routed;
    }
    BC_TRY(check_query(request, error));
    BC_TRY(check_length(request, error));
    if (request->route->stream && request->server->uploads >= SERVER_MAX_UPLOADS) {
        return BC_FAIL(error, BC_ERR_BUSY, "%d uploads are in progress. Try again later.",
                       SERVER_MAX_UPLOADS);
    }
    return request->route->on_headers ? request->route->on_headers(request, error) : BC_OK;
}
