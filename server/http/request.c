#include "api/json_parse.h"
#include "api/problem.h"
#include "server/base/clock.h"
#include "server/base/log.h"
#include "server/http/exchange.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

const char *http_header(const http_request *request, const char *name) {
    return MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND, name);
}

const char *http_query(const http_request *request, const char *name) {
    const char *value = NULL;
    if (MHD_lookup_connection_value_n(request->connection, MHD_GET_ARGUMENT_KIND, name,
                                      strlen(name), &value, NULL) == MHD_NO) {
        return NULL;
    }
    return value ? value : "";
}

bc_status http_query_number(const http_request *request, const char *name, double min, double max,
                            bool whole, double *value, bc_error *error) {
    const char *text = http_query(request, name);
    if (!text) {
        return BC_OK;
    }
    char *end;
    double number = strtod(text, &end);
    if (end == text || *end || !(number >= min && number <= max) ||
        (whole && number != floor(number))) {
        return BC_FAIL(error, BC_ERR_FIELD,
                       "The query's \"%s\" must be a %snumber from %.0f to %.0f, not \"%.40s\".",
                       name, whole ? "whole " : "", min, max, server_escape(text).text);
    }
    *value = number;
    return BC_OK;
}

bc_status http_query_flag(const http_request *request, const char *name, bool *value,
                          bc_error *error) {
    const char *text = http_query(request, name);
    if (!text) {
        return BC_OK;
    }
    *value = strcasecmp(text, "true") == 0;
    if (!*value && strcasecmp(text, "false") != 0) {
        return BC_FAIL(error, BC_ERR_FIELD, "The query's \"%s\" must be true or false.", name);
    }
    return BC_OK;
}

bc_status http_query_page(const http_request *request, store_page *page, bc_error *error) {
    double limit = SERVER_DEFAULT_PAGE_ITEMS, after = 0;
    BC_TRY(http_query_number(request, "limit", 1, SERVER_MAX_PAGE_ITEMS, true, &limit, error));
    if (http_query_number(request, "after", 1, 0x1p53, true, &after, error) != BC_OK) {
        return BC_FAIL(error, BC_ERR_FIELD,
                       "The query's \"after\" must be the \"next\" of an earlier page.");
    }
    *page = (store_page){.after = (int64_t)after, .limit = (size_t)limit};
    return BC_OK;
}

static bool nests_within(json_t *value, int depth) {
    if (!json_is_array(value) && !json_is_object(value)) {
        return true;
    }
    bool within = depth > 0;
    for (size_t i = 0; within && i < json_array_size(value); i++) {
        within = nests_within(json_array_get(value, i), depth - 1);
    }
    for (void *member = json_object_iter(value); within && member;
         member = json_object_iter_next(value, member)) {
        within = nests_within(json_object_iter_value(member), depth - 1);
    }
    return within;
}

static bc_status check_json_type(const http_request *request, bc_error *error) {
    static const char json[] = "application/json";
    const char *type = http_header(request, MHD_HTTP_HEADER_CONTENT_TYPE);
    const char *encoding = http_header(request, MHD_HTTP_HEADER_CONTENT_ENCODING);
    if (type && (strncasecmp(type, json, strlen(json)) != 0 || !strchr("; ", type[strlen(json)]))) {
        return BC_FAIL(error, BC_ERR_MEDIA_TYPE,
                       "Send this body with \"Content-Type: %s\", not \"%.80s\".", json,
                       server_escape(type).text);
    }
    if (encoding && strcasecmp(encoding, "identity") != 0) {
        return BC_FAIL(error, BC_ERR_MEDIA_TYPE, "Send this body with no Content-Encoding.");
    }
    return BC_OK;
}

bc_status http_body_json(const http_request *request, json_t **value, bc_error *error) {
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    BC_TRY(check_json_type(request, error));
    const char *text = request->body.bytes ? request->body.bytes : "";
    size_t skipped = strncmp(text, byte_order_mark, 3) == 0 ? 3 : 0;
    json_error_t cause;
    json_auto_t *parsed = NULL;
    BC_TRY(api_json_parse(text + skipped, request->body.size - skipped, JSON_REJECT_DUPLICATES,
                          &parsed, &cause, error));
    if (!parsed && json_error_code(&cause) != json_error_stack_overflow) {
        bc_error_set(error, BC_ERR_MALFORMED, "", -1, "",
                     "The body is not valid JSON, at line %d, column %d: %s.", cause.line,
                     cause.column, cause.text);
        error->line = cause.line;
        return BC_ERR_MALFORMED;
    }
    if (!parsed || !nests_within(parsed, SERVER_MAX_SPEC_DEPTH)) {
        return BC_FAIL(error, BC_ERR_LIMIT, "The body nests deeper than the limit of %d levels.",
                       SERVER_MAX_SPEC_DEPTH);
    }
    *value = json_incref(parsed);
    return BC_OK;
}

const atomic_bool *http_out_of_grace(const http_request *request) {
    return &request->server->out_of_grace;
}

bc_status http_reply(http_request *request, unsigned status, const char *type, bc_error *error) {
    BC_TRY(bc_buffer_status(&request->content, error));
    request->status = status;
    request->type = type;
    return BC_OK;
}

bc_status http_reply_json(http_request *request, unsigned status, const json_t *value,
                          bc_error *error) {
    BC_TRY(api_built(value, error));
    BC_TRY(store_dump(value, &request->content, error));
    bc_buffer_append(&request->content, "\n", 1);
    return http_reply(request, status, "application/json", error);
}

void http_reply_header(http_request *request, const char *name, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(request->header_value, sizeof request->header_value, format, arguments);
    va_end(arguments);
    request->header_name = name;
}

void http_reply_problem(http_request *request, const bc_error *failure) {
    bc_error ignored;
    bc_buffer_free(&request->content);
    request->content = (bc_buffer){0};
    json_auto_t *problem = api_problem(failure);
    if (http_reply_json(request, api_problem_status(failure->status), problem, &ignored) != BC_OK) {
        request->content.failed = true; /* which sends the fixed reply for a lack of memory */
        request->status = api_problem_status(BC_ERR_MEMORY);
    }
    request->type = "application/problem+json";
    if (failure->status == BC_ERR_UNAUTHORIZED) {
        http_reply_header(request, MHD_HTTP_HEADER_WWW_AUTHENTICATE, "Bearer realm=\"bcore\"");
    } else if (failure->status == BC_ERR_BUSY) {
        http_reply_header(request, MHD_HTTP_HEADER_RETRY_AFTER, "1");
    } else if (failure->status != BC_ERR_METHOD) {
        request->header_name = NULL;
    }
}

bool http_wait(http_request *request, bool (*condition)(http_request *request), double seconds) {
    request->wait_until = request->started + seconds;
    bool waits = !request->server->stopping && !((http_exchange *)request)->hung_up &&
                 server_now() < request->wait_until && condition(request);
    request->waits_while = waits ? condition : NULL;
    return waits;
}
