/* The steps that commands share: building a spec, and running it on the command's table. */
#pragma once

#include "client/connection/session.h"

#define CLIENT_GROUPS(...) ((const client_group *const[]){__VA_ARGS__, NULL})

/* A spec with the options of `groups`, which ends with NULL. */
bc_status client_new_spec(const client_session *session, const char *type,
                          const client_group *const *groups, json_t **spec, bc_error *error);
bc_status client_set_text(json_t *spec, const char *key, const char *text, bc_error *error);
/* Refuses a spec that names no family: before a long upload, not after it. */
bc_status client_need_family(const client_session *session, const json_t *spec, bc_error *error);
/* Refuses any option of these groups, which does not go with `beside`. */
bc_status client_refuse_groups(const client_session *session, const client_group *const *groups,
                               const char *beside, bc_error *error);

/* Runs `spec` on the command's table, which is uploaded once. Its warnings go into `summary`. */
bc_status client_run_on_table(client_session *session, json_t *spec, bc_buffer *summary,
                              json_t **job, json_t **result, bc_error *error);
/* Each runs `spec` and delivers its result. */
bc_status client_analyse(client_session *session, const json_t *spec, bc_error *error);
bc_status client_analyse_table(client_session *session, json_t *spec, bc_error *error);
