/* A file that the client writes. It appears whole or not at all, and never replaces an input. */
#pragma once

#include "client/command_line/arguments.h"

#include <stdio.h>

typedef struct {
    FILE *stream;
    const char *path;
    char *draft; /* renamed to `path` at the end, or NULL if `path` is written directly */
} client_output;

/* Refuses a path that cannot be written, or that is one of the command's inputs. */
bc_status client_output_check(const client_arguments *arguments, const char *path, bc_error *error);
/* "-" is standard output. */
bc_status client_output_open(const client_arguments *arguments, const char *path, bc_arena *arena,
                             client_output *output, bc_error *error);
/* Keeps the file if `status`, that of writing it, is BC_OK. Gives the first failure. */
bc_status client_output_close(client_output *output, bc_status status, bc_error *error);
/* Whether both paths lead to one file, which need not exist yet. */
bool client_same_file(const char *a, const char *b);
