#include "server/worker/link.h"

#include "api/json_parse.h"
#include "api/version.h"

#include <arpa/inet.h>
#include <string.h>
#include <strings.h>

enum { CONNECT_SECONDS = 5, STALL_SECONDS = 60, RECEIVE_BYTES = 256 << 10 };

static size_t receive(char *bytes, size_t one, size_t size, void *context) {
    (void)one;
    bc_buffer *reply = context;
    bc_buffer_append(reply, bytes, size);
    return reply->failed ? 0 : size;
}

static int is_stopping(void *context, curl_off_t to_get, curl_off_t got, curl_off_t to_send,
                       curl_off_t sent) {
    (void)to_get, (void)got, (void)to_send, (void)sent;
    return *((const worker_link *)context)->stopping;
}

/* A proxy could not reach this machine's loopback, and would see the token. */
static CURLcode keep_loopback_from_proxies(CURL *curl, const char *url) {
    CURLU *parts = curl_url();
    char *host = NULL;
    struct in_addr address;
    bool remote = curl_url_set(parts, CURLUPART_URL, url, 0) == CURLUE_OK &&
                  curl_url_get(parts, CURLUPART_HOST, &host, 0) == CURLUE_OK &&
                  strcasecmp(host, "localhost") != 0 && strcmp(host, "[::1]") != 0 &&
                  !(inet_pton(AF_INET, host, &address) == 1 && ntohl(address.s_addr) >> 24 == 127);
    curl_free(host);
    curl_url_cleanup(parts);
    return remote ? CURLE_OK : curl_easy_setopt(curl, CURLOPT_PROXY, "");
}

bc_status worker_link_open(worker_link *link, const worker_link_options *options,
                           const atomic_bool *stopping, bc_error *error) {
    CURL *curl = curl_easy_init();
    *link = (worker_link){.url = options->url, .stopping = stopping, .curl = curl};
    if (!curl || curl_easy_setopt(curl, CURLOPT_USERAGENT, "bcored/" BCORE_VERSION) ||
        curl_easy_setopt(curl, CURLOPT_XOAUTH2_BEARER, options->token) ||
        keep_loopback_from_proxies(curl, options->url) ||
        (options->ca_file && (curl_easy_setopt(curl, CURLOPT_CAINFO, options->ca_file) ||
                              curl_easy_setopt(curl, CURLOPT_CAPATH, NULL)))) {
        return BC_FAIL_MEMORY(error);
    }
    curl_easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, (long)STALL_SECONDS);
    curl_easy_setopt(curl, CURLOPT_BUFFERSIZE, (long)RECEIVE_BYTES);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, link->reason);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, &link->reply);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, is_stopping);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, link);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    return BC_OK;
}

void worker_link_close(worker_link *link) {
    curl_easy_cleanup(link->curl);
    bc_buffer_free(&link->reply);
}

static bc_status fail_transfer(worker_link *link, CURLcode code, bc_error *error) {
    const char *reason = link->reason[0] ? link->reason : curl_easy_strerror(code);
    if (code == CURLE_OUT_OF_MEMORY || link->reply.failed) {
        bc_buffer_free(&link->reply);
        return BC_FAIL_MEMORY(error);
    }
    if (code == CURLE_ABORTED_BY_CALLBACK) {
        return BC_FAIL(error, BC_ERR_CANCELLED, "The worker is stopping.");
    }
    if (code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE ||
        code == CURLE_URL_MALFORMAT) {
        return BC_FAIL(error, BC_ERR_WORKER,
                       "Cannot use the coordinator at %.200s: %s. Check --coordinator and "
                       "--coordinator-ca.",
                       link->url, reason);
    }
    return BC_FAIL(error, BC_ERR_BUSY, "The coordinator does not answer at %.200s: %s.", link->url,
                   curl_easy_strerror(code));
}

bc_status worker_link_json(const worker_link *link, json_t **value, bc_error *error) {
    return api_json_parse(link->reply.bytes, link->reply.size, 0, value, NULL, error);
}

static bc_status check_reply(const worker_link *link, bc_error *error) {
    long status = 0;
    curl_easy_getinfo(link->curl, CURLINFO_RESPONSE_CODE, &status);
    if (status / 100 == 2) {
        return BC_OK;
    }
    json_auto_t *problem = NULL;
    BC_TRY(worker_link_json(link, &problem, error));
    const char *detail = json_string_value(json_object_get(problem, "detail"));
    bc_status kind = status == 404 ? BC_ERR_NOT_FOUND : status >= 500 ? BC_ERR_BUSY : BC_ERR_WORKER;
    return BC_FAIL(error, kind, "The coordinator at %.200s answers %ld. %s", link->url, status,
                   detail ? detail : "Check --coordinator.");
}

static bc_status request(worker_link *link, const char *format, va_list arguments,
                         bc_error *error) {
    BC_SCRATCH(scratch);
    int length = (int)strlen(link->url);
    const char *path = bc_arena_vprintf(&scratch, format, arguments);
    const char *url =
        bc_arena_printf(&scratch, "%.*s/v1/work%s", length - (link->url[length - 1] == '/'),
                        link->url, path ? path : "");
    BC_TRY(bc_arena_status(&scratch, error));
    link->reply.size = 0;
    CURLcode code = curl_easy_setopt(link->curl, CURLOPT_URL, url);
    code = code == CURLE_OK ? curl_easy_perform(link->curl) : code;
    return code == CURLE_OK ? check_reply(link, error) : fail_transfer(link, code, error);
}

bc_status worker_link_get(worker_link *link, bc_error *error, const char *format, ...) {
    curl_easy_setopt(link->curl, CURLOPT_HTTPGET, 1L);
    va_list arguments;
    va_start(arguments, format);
    bc_status status = request(link, format, arguments, error);
    va_end(arguments);
    return status;
}

bc_status worker_link_post(worker_link *link, const char *type, const bc_buffer *body,
                           bc_error *error, const char *format, ...) {
    char line[64];
    snprintf(line, sizeof line, "Content-Type: %s", type);
    struct curl_slist *headers = curl_slist_append(NULL, line);
    if (!headers) {
        return BC_FAIL_MEMORY(error);
    }
    curl_easy_setopt(link->curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(link->curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)body->size);
    curl_easy_setopt(link->curl, CURLOPT_POSTFIELDS, body->bytes ? body->bytes : "");
    va_list arguments;
    va_start(arguments, format);
    bc_status status = request(link, format, arguments, error);
    va_end(arguments);
    curl_easy_setopt(link->curl, CURLOPT_HTTPHEADER, NULL);
    curl_slist_free_all(headers);
    return status;
}
