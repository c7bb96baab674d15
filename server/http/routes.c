#include "server/http/routes.h"

#include "server/base/log.h"

#include <string.h>

#define QUERY(...) .query = ((const char *const[]){__VA_ARGS__, NULL})
#define FOR_WORKERS .quiet = true, .on_headers = http_work_admit

/* For a POST that needs no body, to which some clients send "{}". */
enum { IGNORED_BODY_BYTES = 1024 };

const http_route http_routes[] = {
    {"POST", "/v1/datasets",
     QUERY("name", "delimiter", "decimal", "skip", "footer", "na", "keep", "header", "empty",
           "transpose", "extends"),
     .stream = &http_upload, .off_loop = http_upload_finish},
    {"GET", "/v1/datasets", QUERY("limit", "after"), .off_loop = http_datasets_list},
    {"GET", "/v1/datasets/{id}", .off_loop = http_dataset_get},
    {"DELETE", "/v1/datasets/{id}", .off_loop = http_dataset_delete},
    {"POST", "/v1/jobs", .max_body = SERVER_MAX_SPEC_BYTES, .off_loop = http_job_submit},
    {"GET", "/v1/jobs", QUERY("limit", "after", "state"), .off_loop = http_jobs_list},
    {"GET", "/v1/jobs/{id}", QUERY("wait"), .on_loop = http_job_peek, .off_loop = http_job_get},
    {"DELETE", "/v1/jobs/{id}", .off_loop = http_job_delete},
    {"POST", "/v1/jobs/{id}/cancel", .max_body = IGNORED_BODY_BYTES, .off_loop = http_job_cancel},
    {"GET", "/v1/jobs/{id}/result", .off_loop = http_job_result},
    {"GET", "/v1/jobs/{id}/files/{name}", QUERY("raw"), .off_loop = http_job_file},
    {"GET", "/v1/work", FOR_WORKERS, .on_loop = http_work_greet},
    {"GET", "/v1/work/{id}", QUERY("worker"), FOR_WORKERS, .on_loop = http_work_order},
    {"GET", "/v1/work/{id}/shards/{hash}", FOR_WORKERS, .off_loop = http_work_shard},
    {"POST", "/v1/work/{id}/progress", QUERY("fraction"), FOR_WORKERS,
     .on_loop = http_work_progress},
    {"POST", "/v1/work/{id}/result", FOR_WORKERS, .max_body = SERVER_MAX_RESULT_BYTES,
     .on_loop = http_work_result},
    {"POST", "/v1/work/{id}/failure", QUERY("worker"), FOR_WORKERS,
     .max_body = SERVER_MAX_SPEC_BYTES, .on_loop = http_work_failure},
    {"GET", "/v1/health", .open = true, .on_loop = http_health},
    {"GET", "/v1/openapi.json", .open = true, .on_loop = http_openapi},
    {"GET", "/metrics", .on_loop = http_metrics_of_loop, .off_loop = http_metrics_of_store},
    {"GET", "/", .open = true, .on_loop = http_web_page},
    {"GET", "/reference", .open = true, .on_loop = http_web_reference},
};

const size_t http_route_count = BC_COUNT(http_routes);
_Static_assert(BC_COUNT(http_routes) <= HTTP_MAX_ROUTES, "Raise HTTP_MAX_ROUTES.");

static bool matches(http_request *request, const char *pattern, const char *path) {
    for (size_t argument = 0; *pattern;) {
        if (*pattern != '{') {
            if (*pattern++ != *path++) {
                return false;
            }
            continue;
        }
        size_t length = strcspn(path, "/");
        if (length == 0 || length >= HTTP_ARGUMENT_BYTES) {
            return false;
        }
        snprintf(request->arguments[argument++], length + 1, "%s", path);
        path += length;
        pattern = strchr(pattern, '}') + 1;
    }
    return !*path;
}

bc_status http_route_find(http_request *request, const char *method, const char *path,
                          bc_error *error) {
    char allowed[64] = "";
    const char *paths[BC_COUNT(http_routes)];
    for (size_t i = 0; i < http_route_count; i++) {
        const http_route *route = &http_routes[i];
        paths[i] = route->path;
        if (!matches(request, route->path, path)) {
            continue;
        }
        bool is_get = strcmp(route->method, "GET") == 0;
        if (strcmp(route->method, method) == 0 || (is_get && strcmp(method, "HEAD") == 0)) {
            request->route = route;
            return BC_OK;
        }
        size_t length = strlen(allowed);
        snprintf(allowed + length, sizeof allowed - length, "%s%s%s", length ? ", " : "",
                 route->method, is_get ? ", HEAD" : "");
    }
    if (allowed[0]) {
        http_reply_header(request, MHD_HTTP_HEADER_ALLOW, "%s", allowed);
        return BC_FAIL(error, BC_ERR_METHOD, "This route takes %s.", allowed);
    }
    server_escaped shown = server_escape(path);
    shown.text[100] = '\0';
    return BC_FAIL(error, BC_ERR_NOT_FOUND, "There is no route \"%s\". Did you mean \"%s\"?",
                   shown.text, bc_nearest_name(shown.text, paths, http_route_count));
}
