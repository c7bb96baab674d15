/* Making the posterior that a command line describes. */
#pragma once

#include "client/commands/steps.h"

/* A posterior job, and the coreset job that was made for it, if any, with their results. */
typedef struct {
    json_t *coreset_job, *coreset, *job, *result;
} client_fit;

void client_fit_clear(client_fit *fit);
#define CLIENT_SCRATCH_FIT(name) __attribute__((cleanup(client_fit_clear))) client_fit name = {0}

bc_status client_coreset_spec(const client_session *session, json_t **spec, bc_error *error);
/* `groups` are further options of the posterior job. The upload's warnings go into `summary`. */
bc_status client_make_fit(client_session *session, const client_group *const *groups,
                          bc_buffer *summary, client_fit *fit, bc_error *error);
