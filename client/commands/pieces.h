/* A table that comes as several files. */
#pragma once

#include "client/connection/session.h"

/* Uploads each operand as an extension of the one before, and keeps only the latest dataset. After
 * a failure that one is left, and the session says how to go on from it. */
bc_status client_upload_pieces(client_session *session, json_t **dataset, bc_error *error);
