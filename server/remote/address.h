/* What --nats holds: the URLs of one NATS's servers, with commas between them. */
#pragma once

#include "core/base/strings.h"

typedef struct {
    bc_strings servers; /* without their secrets */
    const char *shown;  /* those, with commas between them */
    bool insists_on_tls;
    const char *user, *password; /* decoded, or NULL. A user with no password is a token */
} remote_address;

/* No message repeats any part of `list`, which may hold a password. */
bc_status remote_address_read(const char *list, bc_arena *arena, remote_address *address,
                              bc_error *error);
