/* Counts of requests, for /metrics. For the loop thread only. */
#pragma once

#include "server/http/routes.h"

enum { HTTP_STATUS_CLASSES = 6, HTTP_TIME_BUCKETS = 9 };

typedef struct {
    uint64_t replies[HTTP_STATUS_CLASSES]; /* by the status's first digit; 0 is no reply */
    uint64_t times[HTTP_TIME_BUCKETS];
    double seconds;
} http_route_metrics;

typedef struct {
    http_route_metrics routes[HTTP_MAX_ROUTES + 1]; /* the one after the last: no route */
    uint64_t received_bytes;
} http_metrics;

/* `route` may be NULL. */
void http_metrics_count(http_metrics *metrics, const http_route *route, unsigned status,
                        double seconds, uint64_t received_bytes);
