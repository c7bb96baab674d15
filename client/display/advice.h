/* The daemon's advice, in the client's terms. */
#pragma once

#include "client/command_line/options.h"
#include "core/base/buffer.h"

/* What the API calls the option, or NULL if it has no name of its own there. */
const char *client_api_name(const client_option *option);

/* Appends `text`, with the API's words as a command line has them: skip=2 as --skip=2, and
 * GET /v1/jobs as its command. For the options of `command`, which may be NULL, `levels` also
 * becomes --levels, and "missing": "drop" becomes --missing drop. Other quoted text is the user's,
 * and stays. */
void client_put_with_flags(bc_buffer *out, const client_command *command, const char *text);
