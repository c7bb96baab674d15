/* One HTTP request to the daemon. A problem document in the reply becomes the bc_error. */
#pragma once

#include "client/connection/session.h"

typedef struct {
    const char *method; /* NULL is GET, or POST with a body */
    const char *path;   /* escaped, with any query */
    const char *header;
    const json_t *body;
    /* Or a streamed body of `size` bytes, which is -1 if it is not known. */
    curl_read_callback read;
    void *source;
    int64_t size;
    FILE *sink;           /* takes a successful reply, which is otherwise parsed */
    bool uninterruptible; /* Ctrl-C waits for the reply */
} client_request;

/* `reply`, unless NULL, gets a new reference to the JSON object that came back. */
bc_status client_send(client_session *session, const client_request *request, json_t **reply,
                      bc_error *error);

/* These two give text in the session's arena, or "" on a failure that client_send reports. */

/* "/v1/COLLECTION/ID" and then `rest`, with the id escaped. */
const char *client_path(client_session *session, const char *collection, const char *id,
                        const char *rest);
const char *client_escape(client_session *session, const char *text);
/* Adds `name`=`value` to the query of `path`. */
void client_add_query(client_session *session, bc_buffer *path, const char *name,
                      const char *value);
/* Adds every query option of the command line but those in `except`, which ends with NULL. */
void client_add_query_options(client_session *session, bc_buffer *path, const char *const *except);

/* Fills `error` from a problem document, and keeps that in the session. */
bc_status client_take_problem(client_session *session, json_t *problem, bc_error *error);
/* Forgets a failure that the caller deals with. */
void client_forget_failure(client_session *session);
