#include "client/connection/random_text.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>

bc_status client_random_text(bc_arena *arena, const char **text, bc_error *error) {
    unsigned char bytes[24];
    char *digits = BC_NEW(arena, char, 2 * sizeof bytes + 1);
    BC_TRY(bc_arena_status(arena, error));
    if (getentropy(bytes, sizeof bytes) != 0) {
        return BC_FAIL(error, BC_ERR_IO, "Cannot get random bytes: %s.", strerror(errno));
    }
    for (size_t i = 0; i < sizeof bytes; i++) {
        snprintf(digits + 2 * i, 3, "%02x", bytes[i]);
    }
    *text = digits;
    return BC_OK;
}
