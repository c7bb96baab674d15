/* The table that a command names, as a dataset. */
#pragma once

#include "client/connection/session.h"

/* Streams the file `path`, or standard input for "-". `dataset` gets a new reference. */
bc_status client_upload(client_session *session, const char *path, json_t **dataset,
                        bc_error *error);
bool client_is_dataset_id(const char *text);
/* Uploads `operand`, or finds the dataset that has it as its id. */
bc_status client_open_table(client_session *session, const char *operand, json_t **dataset,
                            bc_error *error);
