/* bcored --verify and bcored --backup. */
#pragma once

#include "server/config.h"

/* Prints what it finds on stdout. BC_ERR_CORRUPT if that includes damage. */
bc_status server_maintain(const server_config *config, bc_error *error);
