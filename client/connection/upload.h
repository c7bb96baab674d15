/* The table that a command names, as a dataset. */
#pragma once

#include "client/connection/session.h"

typedef struct {
    const char *path;           /* or "-" for standard input */
    const char *name, *extends; /* each, unless NULL, in place of its option */
} client_piece;

/* Streams the file. `dataset` gets a new reference. */
bc_status client_upload(client_session *session, client_piece piece, json_t **dataset,
                        bc_error *error);
bool client_is_dataset_id(const char *text);
/* Uploads `operand`, or finds the dataset that has it as its id. */
bc_status client_open_table(client_session *session, const char *operand, json_t **dataset,
                            bc_error *error);
