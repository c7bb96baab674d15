/* The route table. A new route is a handler and one entry in routes.c. */
#pragma once

#include "server/http/request.h"

enum { HTTP_MAX_ROUTES = 32 };

extern const http_route http_routes[];
extern const size_t http_route_count;

/* Sets the request's route and arguments. HEAD finds the route for GET. */
bc_status http_route_find(http_request *request, const char *method, const char *path,
                          bc_error *error);

/* dataset_routes.c */
extern const http_stream http_upload;
http_handler http_upload_finish, http_datasets_list, http_dataset_get, http_dataset_delete;

/* job_routes.c */
http_handler http_job_submit, http_jobs_list, http_job_peek, http_job_get, http_job_cancel,
    http_job_delete, http_job_result, http_job_file;

/* work_routes.c */
http_handler http_work_admit, http_work_greet, http_work_order, http_work_shard, http_work_progress,
    http_work_result, http_work_failure;

/* openapi_route.c */
http_handler http_openapi;

/* metrics.c */
http_handler http_health, http_metrics_of_loop, http_metrics_of_store;

/* web_routes.c */
http_handler http_web_page, http_web_reference, http_job_report;
