/* Ctrl-C, SIGTERM and SIGHUP ask the client to stop. A second one ends it at once. */
#pragma once

#include "core/base/error.h"

#include <stdbool.h>

/* After this, such a signal makes a blocked read fail with EINTR. */
void client_interrupt_init(void);
bool client_interrupted(void);
/* If a signal came, ends the process by it, so that a shell's loop stops too. */
void client_interrupt_finish(void);

#define CLIENT_FAIL_INTERRUPTED(error) BC_FAIL(error, BC_ERR_CANCELLED, "Interrupted.")
