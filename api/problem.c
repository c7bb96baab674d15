#include "api/problem.h"

static const struct {
    int status;
    const char *code, *title;
} problems[BC_STATUS_COUNT] = {
    [BC_OK] = {200, "ok", "No problem"},
    [BC_ERR_MALFORMED] = {400, "malformed", "The request cannot be parsed"},
    [BC_ERR_TOO_LARGE] = {413, "too_large", "The request is too large"},
    [BC_ERR_MEDIA_TYPE] = {415, "unsupported_media_type", "The content's type is not supported"},
    [BC_ERR_FIELD] = {422, "invalid_field", "A field is wrong"},
    [BC_ERR_UNKNOWN_FIELD] = {422, "unknown_field", "A field is unknown"},
    [BC_ERR_UNKNOWN_COLUMN] = {422, "unknown_column", "A column is unknown"},
    [BC_ERR_DATA] = {422, "invalid_data", "The data cannot be used"},
    [BC_ERR_AMBIGUOUS] = {422, "ambiguous", "The input can be read in more than one way"},
    [BC_ERR_MISSING] = {422, "missing_values", "Too many values are missing"},
    [BC_ERR_EXPRESSION] = {422, "invalid_expression", "A formula or expression is wrong"},
    [BC_ERR_UNSUPPORTED] = {422, "unsupported", "These options do not go together"},
    [BC_ERR_LIMIT] = {422, "limit_exceeded", "A limit is exceeded"},
    [BC_ERR_NEEDS_MEMORY] = {422, "needs_more_memory", "The job needs more memory than it may use"},
    [BC_ERR_NUMERIC] = {422, "not_finite", "The model has no finite answer"},
    [BC_ERR_KEY_REUSED] = {422, "idempotency_key_reused", "The key was used for another request"},
    [BC_ERR_UNAUTHORIZED] = {401, "unauthorized", "A valid token is needed"},
    [BC_ERR_FORBIDDEN] = {403, "forbidden", "The request is not allowed"},
    [BC_ERR_NOT_FOUND] = {404, "not_found", "Not found"},
    [BC_ERR_METHOD] = {405, "method_not_allowed", "The route does not take this method"},
    [BC_ERR_TIMEOUT] = {408, "timeout", "The request did not arrive in time"},
    [BC_ERR_CONFLICT] = {409, "conflict", "The request does not fit the present state"},
    [BC_ERR_CANCELLED] = {409, "cancelled", "The job was cancelled"},
    [BC_ERR_BUSY] = {503, "busy", "The service cannot take this now"},
    [BC_ERR_MEMORY] = {503, "out_of_memory", "The service is out of memory"},
    [BC_ERR_DISK_FULL] = {503, "disk_full", "The disk is full"},
    [BC_ERR_IO] = {500, "io_error", "A file could not be read or written"},
    [BC_ERR_CORRUPT] = {500, "corrupt_data", "Stored data is damaged"},
    [BC_ERR_CRASHED] = {500, "crashed", "The job stopped the daemon"},
    [BC_ERR_WORKER] = {502, "worker_failed", "A worker failed"},
    [BC_ERR_INTERNAL] = {500, "internal_error", "Internal error"},
};

int api_problem_status(bc_status status) {
    return problems[status].status;
}

const char *api_problem_code(bc_status status) {
    return problems[status].code;
}

json_t *api_problem(const bc_error *error) {
    const char *code = problems[error->status].code;
    json_t *problem =
        json_pack("{s:s+, s:i, s:s, s:s, s:s}", "type", API_PROBLEM_TYPE_PREFIX, code, "status",
                  problems[error->status].status, "title", problems[error->status].title, "code",
                  code, "detail", error->detail);
    if (*error->pointer) {
        api_set(&problem, "pointer", json_string(error->pointer));
    }
    if (error->line > 0) {
        api_set(&problem, "line", json_integer(error->line));
    }
    if (*error->column) {
        api_set(&problem, "column", json_string(error->column));
    }
    if (error->row >= 0) {
        api_set(&problem, "row", json_integer(error->row));
    }
    return problem;
}
