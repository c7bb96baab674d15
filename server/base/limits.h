/* The service's limits, which docs/service.md lists. A flag changes each that is a DEFAULT. Limits
 * on a table's shape are in server/ingest, and those on a job's fields with its type. */
#pragma once

#include <stdint.h>

#define SERVER_DEFAULT_MAX_UPLOAD (UINT64_C(8) << 30)
#define SERVER_MAX_RESULT_BYTES (UINT64_C(4) << 30) /* of one unit of a worker's work */

enum {
    SERVER_DEFAULT_MAX_QUEUE = 1000,
    SERVER_DEFAULT_MAX_RUNNING = 64, /* or four times the threads, if that is more */
    SERVER_DEFAULT_MAX_CONNECTIONS = 512,
    SERVER_DEFAULT_IDLE_SECONDS = 60,
    SERVER_DEFAULT_WORKER_SECONDS = 10,

    SERVER_MAX_THREADS = 64, /* OpenBLAS has buffers for this many callers */
    SERVER_YOUNG_JOBS = 8,   /* or twice the threads, if that is more */
    SERVER_MAX_UPLOADS = 128,
    SERVER_MAX_SPEC_BYTES = 1 << 20,
    SERVER_MAX_SPEC_DEPTH = 32,
    SERVER_MAX_HEADER_BYTES = 32 << 10,
    SERVER_MAX_NAME_BYTES = 255, /* a dataset's name, an Idempotency-Key */
    SERVER_MAX_TOKEN_BYTES = 4096,
    SERVER_MAX_WAIT_SECONDS = 600,
    SERVER_DEFAULT_PAGE_ITEMS = 100,
    SERVER_MAX_PAGE_ITEMS = 1000,
    SERVER_MAX_PAGE_BYTES = 8 << 20, /* a page ends with the item that passes this */
    SERVER_MAX_CRASHES = 2,
    /* How long the rest of a refused body is read, so that its sender gets to see the reply. */
    SERVER_DISCARD_SECONDS = 30
};
