#include "client/connection/session.h"

#include "client/display/text.h"

#include <arpa/inet.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { DEFAULT_TIMEOUT_SECONDS = 60 };
static const char default_url[] = "http://127.0.0.1:8470";

static bool is_loopback(const char *host) {
    struct in_addr address;
    return strcasecmp(host, "localhost") == 0 || strcmp(host, "[::1]") == 0 ||
           (inet_pton(AF_INET, host, &address) == 1 && ntohl(address.s_addr) >> 24 == 127);
}

static bc_status set_url(client_session *session, const char *url, bc_error *error) {
    CURLU *parts = curl_url();
    char *host = NULL, *whole = NULL;
    bool valid = curl_url_set(parts, CURLUPART_URL, url, CURLU_GUESS_SCHEME) == CURLUE_OK &&
                 curl_url_get(parts, CURLUPART_HOST, &host, 0) == CURLUE_OK &&
                 curl_url_get(parts, CURLUPART_URL, &whole, 0) == CURLUE_OK &&
                 strncmp(whole, "http", 4) == 0;
    if (valid) {
        size_t length = strlen(whole);
        session->url = bc_arena_printf(&session->arena, "%.*s",
                                       (int)length - (whole[length - 1] == '/'), whole);
        session->loopback = is_loopback(host);
    }
    curl_free(host);
    curl_free(whole);
    curl_url_cleanup(parts);
    return valid ? bc_arena_status(&session->arena, error)
                 : CLIENT_FAIL_USAGE(error, "\"%s\" is not a daemon's address, such as %s.", url,
                                     default_url);
}

static bc_status read_token(client_session *session, const char *path, bc_error *error) {
    FILE *file = fopen(path, "re");
    if (!file) {
        return CLIENT_FAIL_USAGE(error, "Cannot read the token in %s: %s.", path, strerror(errno));
    }
    char token[4096], more = 0;
    bool valid = fscanf(file, " %4095s %c", token, &more) == 1;
    fclose(file);
    for (const char *c = token; valid && *c; c++) {
        valid = *c > ' ' && *c <= '~';
    }
    if (!valid) {
        return CLIENT_FAIL_USAGE(error, "%s must hold the token alone, on one line.", path);
    }
    session->token = bc_arena_printf(&session->arena, "%s", token);
    return bc_arena_status(&session->arena, error);
}

static bc_status set_timeout(client_session *session, bc_error *error) {
    const char *text = client_setting(&session->arguments, "timeout");
    char *end = NULL;
    session->timeout = text ? strtod(text, &end) : DEFAULT_TIMEOUT_SECONDS;
    if (text && (*end || !(session->timeout >= 0.1 && session->timeout <= 1e6))) {
        return CLIENT_FAIL_USAGE(error, "--timeout takes seconds from 0.1 to 1000000, not \"%s\".",
                                 text);
    }
    return BC_OK;
}

bc_status client_connect(client_session *session, bc_error *error) {
    if (session->curl) {
        return BC_OK;
    }
    BC_TRY(set_timeout(session, error));
    const client_arguments *arguments = &session->arguments;
    const char *url = client_setting(arguments, "url");
    const char *token_file = client_setting(arguments, "token-file");
    if (client_value(arguments, "local")) {
        bc_status status = client_local_start(&session->local, arguments, &session->arena, error);
        if (status != BC_OK) {
            bool refused = client_local_stop(&session->local) == CLIENT_EXIT_REFUSED;
            session->exit_status = refused ? CLIENT_EXIT_REFUSED : CLIENT_EXIT_NO_DAEMON;
            return status;
        }
        url = session->local.url;
        session->token = session->local.token;
    } else if (token_file) {
        BC_TRY(read_token(session, token_file, error));
    }
    BC_TRY(set_url(session, url ? url : default_url, error));
    session->curl = curl_easy_init();
    return session->curl ? BC_OK : BC_FAIL_MEMORY(error);
}

bc_status client_check_daemon_options(const client_arguments *arguments, bc_error *error) {
    bool local = client_value(arguments, "local");
    for (size_t i = 0; i < arguments->given_count; i++) {
        const client_option *option = arguments->given[i].option;
        bool for_shared = option->target; /* just those have an environment twin */
        if (arguments->given[i].group == &client_daemon_options && for_shared == local) {
            return CLIENT_FAIL_USAGE(error,
                                     local ? "--%s is for a daemon that already runs, and --local "
                                             "starts its own. Leave one out."
                                           : "--%s needs --local. A daemon that already runs has "
                                             "its own.",
                                     option->name);
        }
    }
    return BC_OK;
}

bool client_keeps_things(const client_arguments *arguments) {
    return !client_value(arguments, "local") || client_value(arguments, "data-dir");
}

bc_status client_need_store(const client_session *session, bc_error *error) {
    return client_keeps_things(&session->arguments)
               ? BC_OK
               : CLIENT_FAIL_USAGE(error,
                                   "--local starts with no datasets or jobs. Give the same "
                                   "--data-dir DIR to this command and to the one that made them.");
}

bc_status client_answer(client_session *session, const json_t *value, const bc_buffer *summary,
                        bc_error *error) {
    client_progress_clear(&session->progress);
    session->answered = true;
    if (!client_value(&session->arguments, "json")) {
        const char *output = client_value(&session->arguments, "output");
        return client_print(summary, output && strcmp(output, "-") == 0 ? stderr : stdout, error);
    }
    /* JSON escapes only some control characters, and a terminal obeys others. */
    size_t flags = JSON_INDENT(2) | (isatty(STDOUT_FILENO) ? JSON_ENSURE_ASCII : 0);
    size_t size = json_dumpb(value, NULL, 0, flags);
    BC_SCRATCH_BUFFER(text);
    char *bytes = bc_buffer_extend(&text, size);
    text.failed |= !bytes || size == 0 || json_dumpb(value, bytes, size, flags) != size;
    bc_buffer_printf(&text, "\n");
    return client_print(&text, stdout, error);
}

void client_session_free(client_session *session) {
    curl_easy_cleanup(session->curl);
    client_local_stop(&session->local);
    json_decref(session->problem);
    bc_arena_free(&session->arena);
}
