/* Help, the manual and shell completion, all from the tables of options and commands. */
#pragma once

#include "client/command_line/options.h"
#include "core/base/buffer.h"

/* The help of one command, or the overview if it is NULL. */
void client_put_help(bc_buffer *out, const client_command *command);
/* Every command's help, with each group of options once. The man page is made from it. */
void client_put_manual(bc_buffer *out);
/* What may stand for the last of `words`, one a line. Nothing means a file's name. */
void client_put_completions(bc_buffer *out, size_t count, char *const *words);
