#include "client/connection/request.h"

#include "api/problem.h"
#include "api/version.h"
#include "client/connection/interrupt.h"
#include "client/connection/reply.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { CONNECT_SECONDS = 10, UPLOAD_BUFFER_BYTES = 1 << 19 };

typedef struct {
    client_session *session;
    CURL *curl;
    const client_request *request;
    bool probe;
    curl_off_t moved; /* bytes, either way */
    double heard_at;  /* seconds into the exchange */
    bc_buffer text;
    int write_errno;
    char reason[CURL_ERROR_SIZE];
} exchange;

static long http_status(CURL *curl) {
    long status = 0;
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
    return status;
}

static size_t receive(char *bytes, size_t one, size_t size, void *context) {
    exchange *self = context;
    if (self->request->sink && http_status(self->curl) == 200) {
        size_t written = fwrite(bytes, one, size, self->request->sink);
        self->write_errno = written == size ? 0 : errno;
        return written;
    }
    bc_buffer_append(&self->text, bytes, size);
    return self->text.failed ? 0 : size;
}

static bool set_connection(const client_session *session, exchange *self);

/* A daemon at work, as on a large upload, is silent but answers another request. */
static bool answers_probe(const exchange *waiting) {
    client_session *session = waiting->session;
    BC_SCRATCH_BUFFER(url);
    bc_buffer_printf(&url, "%s/v1/health", session->url);
    client_request request = {.uninterruptible = waiting->request->uninterruptible};
    exchange self = {
        .session = session, .curl = curl_easy_init(), .request = &request, .probe = true};
    bool answers =
        self.curl && !url.failed && set_connection(session, &self) &&
        !curl_easy_setopt(self.curl, CURLOPT_URL, url.bytes) &&
        !curl_easy_setopt(self.curl, CURLOPT_TIMEOUT_MS, (long)(500 * session->timeout)) &&
        curl_easy_perform(self.curl) == CURLE_OK;
    curl_easy_cleanup(self.curl);
    bc_buffer_free(&self.text);
    return answers;
}

/* Half of the timeout passes before the probe, and half in it. */
static int should_stop(void *context, curl_off_t to_get, curl_off_t got, curl_off_t to_send,
                       curl_off_t sent) {
    (void)to_get, (void)to_send;
    exchange *self = context;
    double now = 0;
    curl_easy_getinfo(self->curl, CURLINFO_TOTAL_TIME, &now);
    if (got + sent != self->moved) {
        self->moved = got + sent;
        self->heard_at = now;
    } else if (!self->probe && !self->session->silent &&
               now - self->heard_at > self->session->timeout / 2) {
        self->session->silent = !answers_probe(self);
        self->heard_at = now;
    }
    return self->session->silent || (client_interrupted() && !self->request->uninterruptible);
}

static bool set_connection(const client_session *session, exchange *self) {
    CURL *curl = self->curl;
    const char *authority = client_setting(&session->arguments, "ca-cert");
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, self->reason);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    curl_easy_setopt(curl, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, self);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, should_stop);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, self);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    curl_easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    return !curl_easy_setopt(curl, CURLOPT_USERAGENT, "bcore-client/" BCORE_VERSION) &&
           !curl_easy_setopt(curl, CURLOPT_XOAUTH2_BEARER, session->token) &&
           !(session->loopback && curl_easy_setopt(curl, CURLOPT_PROXY, "")) &&
           !(authority && (curl_easy_setopt(curl, CURLOPT_CAINFO, authority) ||
                           curl_easy_setopt(curl, CURLOPT_CAPATH, NULL)));
}

static bool set_body(CURL *curl, const client_request *request) {
    if (request->read) {
        curl_easy_setopt(curl, CURLOPT_POST, 1L);
        curl_easy_setopt(curl, CURLOPT_READFUNCTION, request->read);
        curl_easy_setopt(curl, CURLOPT_READDATA, request->source);
        curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->size);
        curl_easy_setopt(curl, CURLOPT_UPLOAD_BUFFERSIZE, (long)UPLOAD_BUFFER_BYTES);
    } else if (request->body) {
        char *text = json_dumps(request->body, JSON_COMPACT);
        bool copied = text && !curl_easy_setopt(curl, CURLOPT_COPYPOSTFIELDS, text);
        free(text);
        return copied;
    }
    return !curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request->method);
}

static bool add_header(struct curl_slist **headers, const char *line) {
    struct curl_slist *longer = line ? curl_slist_append(*headers, line) : *headers;
    *headers = longer ? longer : *headers;
    return longer || !line;
}

static CURLcode perform(client_session *session, const char *url, exchange *self) {
    const client_request *request = self->request;
    struct curl_slist *headers = NULL;
    bool ready = add_header(&headers, request->body ? "Content-Type: application/json" : NULL) &&
                 add_header(&headers, request->header);
    curl_easy_reset(session->curl);
    curl_easy_setopt(session->curl, CURLOPT_HTTPHEADER, headers);
    ready = ready && set_connection(session, self) && set_body(session->curl, request) &&
            !curl_easy_setopt(session->curl, CURLOPT_URL, url);
    CURLcode code = ready ? curl_easy_perform(session->curl) : CURLE_OUT_OF_MEMORY;
    curl_easy_setopt(session->curl, CURLOPT_ERRORBUFFER, NULL);
    curl_slist_free_all(headers);
    return code;
}

static bc_status fail_transfer(client_session *session, CURLcode code, const exchange *self,
                               bc_error *error) {
    if (client_interrupted() && !self->request->uninterruptible) {
        return CLIENT_FAIL_INTERRUPTED(error);
    }
    if (self->write_errno) {
        return BC_FAIL(error, BC_ERR_IO, "%s", strerror(self->write_errno));
    }
    if (code == CURLE_OUT_OF_MEMORY || self->text.failed) {
        return BC_FAIL_MEMORY(error);
    }
    const char *reason = *self->reason ? self->reason : curl_easy_strerror(code);
    if (code == CURLE_SSL_CACERT_BADFILE) {
        return CLIENT_FAIL_USAGE(error, "Cannot use the certificate of --ca-cert: %s.", reason);
    }
    session->exit_status = CLIENT_EXIT_NO_DAEMON;
    if (session->silent) {
        return BC_FAIL(
            error, BC_ERR_IO,
            "The daemon at %s has answered nothing for %g seconds. --timeout waits longer.",
            session->url, session->timeout);
    }
    if (session->local.keeper) {
        return BC_FAIL(error, BC_ERR_IO, "The private daemon stopped. Its last log line: %s",
                       client_local_last_words(&session->local, &session->arena));
    }
    if (code == CURLE_COULDNT_CONNECT) {
        return BC_FAIL(error, BC_ERR_IO,
                       "No daemon answers at %s. Add --local to start one for this command, or "
                       "name another with --url.",
                       session->url);
    }
    if (code == CURLE_PEER_FAILED_VERIFICATION) {
        return BC_FAIL(error, BC_ERR_IO,
                       "Cannot verify %s: %s. For a private authority or a self-signed "
                       "certificate, give --ca-cert FILE.",
                       session->url, reason);
    }
    return BC_FAIL(error, BC_ERR_IO, "Cannot talk to the daemon at %s: %s.", session->url, reason);
}

bc_status client_take_problem(client_session *session, json_t *problem, bc_error *error) {
    bc_status status = client_number_at(problem, "status") < 500 ? BC_ERR_FIELD : BC_ERR_INTERNAL;
    for (int known = BC_OK + 1; known < BC_STATUS_COUNT; known++) {
        if (strcmp(api_problem_code(known), client_text_at(problem, "code")) == 0) {
            status = known;
        }
    }
    bc_error_set(error, status, client_text_at(problem, "pointer"), -1,
                 client_text_at(problem, "column"), "%s", client_text_at(problem, "detail"));
    error->line = json_integer_value(json_object_get(problem, "line"));
    json_decref(session->problem);
    session->problem = json_incref(problem);
    return status;
}

void client_forget_failure(client_session *session) {
    json_decref(session->problem);
    session->problem = NULL;
    session->exit_status = 0;
}

static bc_status read_reply(client_session *session, const exchange *self, json_t **reply,
                            bc_error *error) {
    long status = http_status(session->curl);
    if (status == 204 ? !reply : status == 200 && self->request->sink) {
        return BC_OK;
    }
    json_auto_t *value = json_loadb(self->text.bytes, self->text.size, 0, NULL);
    if (status >= 400 && *client_text_at(value, "detail")) {
        return client_take_problem(session, value, error);
    }
    if (status >= 300 || !json_is_object(value)) {
        session->exit_status = CLIENT_EXIT_NO_DAEMON;
        return BC_FAIL(error, BC_ERR_IO,
                       "What answers at %s, with HTTP status %ld, is not a bcore daemon. Check "
                       "--url.",
                       session->url, status);
    }
    if (reply) {
        *reply = json_incref(value);
    }
    return BC_OK;
}

bc_status client_send(client_session *session, const client_request *request, json_t **reply,
                      bc_error *error) {
    if (client_interrupted() && !request->uninterruptible) {
        return CLIENT_FAIL_INTERRUPTED(error);
    }
    BC_TRY(bc_arena_status(&session->arena, error));
    BC_TRY(client_connect(session, error));
    BC_SCRATCH(scratch);
    const char *url = bc_arena_printf(&scratch, "%s%s", session->url, request->path);
    BC_TRY(bc_arena_status(&scratch, error));
    session->silent = false;
    exchange self = {.session = session, .curl = session->curl, .request = request};
    CURLcode code = perform(session, url, &self);
    /* A daemon that refuses an upload may answer and hang up before all of it is sent. */
    bool answered = code == CURLE_OK || (code == CURLE_SEND_ERROR && self.text.size > 0);
    bc_status status = answered ? read_reply(session, &self, reply, error)
                                : fail_transfer(session, code, &self, error);
    bc_buffer_free(&self.text);
    return status;
}

const char *client_escape(client_session *session, const char *text) {
    char *escaped = curl_easy_escape(NULL, text, 0);
    const char *copy = escaped ? bc_arena_printf(&session->arena, "%s", escaped) : NULL;
    curl_free(escaped);
    session->arena.failed |= !copy;
    return copy ? copy : "";
}

const char *client_path(client_session *session, const char *collection, const char *id,
                        const char *rest) {
    const char *path = bc_arena_printf(&session->arena, "/v1/%s/%s%s", collection,
                                       client_escape(session, id), rest);
    return path ? path : "";
}

void client_add_query(client_session *session, bc_buffer *path, const char *name,
                      const char *value) {
    bool first = !path->bytes || !strchr(path->bytes, '?');
    bc_buffer_printf(path, "%c%s=%s", first ? '?' : '&', name, client_escape(session, value));
    session->arena.failed |= path->failed;
}

static bool is_among(const char *name, const char *const *names) {
    while (*names && strcmp(*names, name) != 0) {
        names++;
    }
    return *names;
}

void client_add_query_options(client_session *session, bc_buffer *path, const char *const *except) {
    const client_arguments *arguments = &session->arguments;
    for (client_walk walk = {.command = arguments->command}; client_walk_next(&walk);) {
        const client_option *option = walk.option;
        const char *value = client_value(arguments, option->name);
        if (option->kind == CLIENT_QUERY && value && !is_among(option->name, except)) {
            client_add_query(session, path, option->target, value);
        }
    }
}
