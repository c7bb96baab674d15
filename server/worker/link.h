/* One thread's HTTP connection to the coordinator. */
#pragma once

#include "api/json.h"
#include "core/base/buffer.h"

#include <curl/curl.h>
#include <stdatomic.h>

typedef struct {
    const char *url;
    const char *token, *ca_file; /* or NULL */
} worker_link_options;

typedef struct {
    const char *url;
    const atomic_bool *stopping; /* breaks off a request */
    CURL *curl;
    bc_buffer reply; /* the latest */
    char reason[CURL_ERROR_SIZE];
} worker_link;

/* The link must not move. Close it also after a failure. */
bc_status worker_link_open(worker_link *link, const worker_link_options *options,
                           const atomic_bool *stopping, bc_error *error);
void worker_link_close(worker_link *link);

/* Both ask for a path under /v1/work. They fail with BC_ERR_NOT_FOUND on a 404, with BC_ERR_BUSY if
 * the coordinator cannot answer now, and with BC_ERR_WORKER if it refuses or cannot be trusted. */
bc_status worker_link_get(worker_link *link, bc_error *error, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
bc_status worker_link_post(worker_link *link, const char *type, const bc_buffer *body,
                           bc_error *error, const char *format, ...)
    __attribute__((format(printf, 5, 6)));
/* The latest reply as a new reference, or NULL if it is not JSON. */
bc_status worker_link_json(const worker_link *link, json_t **value, bc_error *error);
