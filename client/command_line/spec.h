/* A job's JSON spec, from the command line. */
#pragma once

#include "api/json.h"
#include "client/command_line/arguments.h"

/* Sets the fields of `spec` that this group's options give. */
bc_status client_spec_apply(const client_arguments *arguments, const client_group *group,
                            json_t *spec, bc_error *error);
/* The JSON object in a file, or on standard input if `path` is "-", as a new reference. */
bc_status client_read_json(const char *path, json_t **object, bc_error *error);
