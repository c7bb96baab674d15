/* A parsed command line. */
#pragma once

#include "client/command_line/options.h"

typedef struct {
    const client_group *group;
    const client_option *option;
    const char *value; /* "true" for a flag */
} client_given;

typedef struct {
    const client_command *command; /* or NULL */
    const char **operands;         /* ends with NULL */
    size_t operand_count;
    client_given *given; /* in order */
    size_t given_count;
} client_arguments;

/* The result points into `argv` and `arena`. `help COMMAND` is read as `COMMAND --help`. */
bc_status client_arguments_parse(int argc, char **argv, bc_arena *arena,
                                 client_arguments *arguments, bc_error *error);
/* The last value that the command line gives this option, or NULL. */
const char *client_value(const client_arguments *arguments, const char *name);
/* The same, or else its environment twin's. */
const char *client_setting(const client_arguments *arguments, const char *name);
/* The name of the first given option of this group, or NULL. */
const char *client_first_of(const client_arguments *arguments, const client_group *group);

#define CLIENT_FAIL_USAGE(error, ...) BC_FAIL(error, BC_ERR_FIELD, __VA_ARGS__)
