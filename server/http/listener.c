#include "server/http/exchange.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bc_status resolve(const char *listen, struct addrinfo **found, bc_error *error) {
    const char *colon = strrchr(listen, ':');
    const char *port = colon ? colon + 1 : "";
    if (colon == listen || !*port || port[strspn(port, "0123456789")] ||
        strtoul(port, NULL, 10) > UINT16_MAX) {
        return BC_FAIL(
            error, BC_ERR_FIELD,
            "--listen takes HOST:PORT, such as 127.0.0.1:8470 or [::1]:8470, not \"%s\".", listen);
    }
    int brackets = listen[0] == '[' && colon[-1] == ']';
    char host[NI_MAXHOST];
    snprintf(host, sizeof host, "%.*s", (int)(colon - listen) - 2 * brackets, listen + brackets);
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    int code = getaddrinfo(host, port, &hints, found);
    if (code != 0) {
        return BC_FAIL(error, BC_ERR_FIELD, "Cannot listen on %s: %s.", listen, gai_strerror(code));
    }
    return BC_OK;
}

/* As a URL has it: "127.0.0.1:8470" or "[::1]:8470". */
static void write_address(const struct sockaddr *address, socklen_t size, char *out, size_t room) {
    char host[INET6_ADDRSTRLEN + 32] = "", port[8] = "";
    getnameinfo(address, size, host, sizeof host, port, sizeof port,
                NI_NUMERICHOST | NI_NUMERICSERV);
    snprintf(out, room, address->sa_family == AF_INET6 ? "[%s]:%s" : "%s:%s", host, port);
}

static bc_status listen_at(http_server *server, const struct addrinfo *address, int *listener,
                           bc_error *error) {
    const http_options *options = &server->options;
    char text[96];
    write_address(address->ai_addr, address->ai_addrlen, text, sizeof text);
    server->loopback = http_is_loopback_host(text);
    if (!server->loopback && !options->token) {
        return BC_FAIL(error, BC_ERR_FIELD,
                       "Other machines can reach %s, so it needs --token-file. Make one with: "
                       "(umask 077; head -c 24 /dev/urandom | base64 > token)",
                       options->listen);
    }
    int yes = 1;
    struct sockaddr_storage bound = {0};
    socklen_t size = sizeof bound;
    int made = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (made < 0 || setsockopt(made, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes) != 0 ||
        bind(made, address->ai_addr, address->ai_addrlen) != 0 || listen(made, SOMAXCONN) != 0 ||
        getsockname(made, (struct sockaddr *)&bound, &size) != 0) {
        bc_status status = BC_FAIL(error, BC_ERR_IO, "Cannot listen on %s: %s. See --listen.",
                                   options->listen, strerror(errno));
        if (made >= 0) {
            close(made);
        }
        return status;
    }
    write_address((struct sockaddr *)&bound, size, text, sizeof text);
    snprintf(server->url, sizeof server->url, "%s://%s", options->tls_cert ? "https" : "http",
             text);
    *listener = made;
    return BC_OK;
}

bc_status http_listen(http_server *server, int *listener, bc_error *error) {
    struct addrinfo *found = NULL;
    BC_TRY(resolve(server->options.listen, &found, error));
    bc_status status = listen_at(server, found, listener, error);
    for (struct addrinfo *next = found->ai_next; status == BC_ERR_IO && next;
         next = next->ai_next) {
        status = listen_at(server, next, listener, error);
    }
    freeaddrinfo(found);
    return status;
}
