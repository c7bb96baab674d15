/* The daemon's advice, in the client's terms. */
#pragma once

#include "core/base/buffer.h"

/* Appends `text`, with each upload option such as skip=2 written as the flag --skip=2. */
void client_put_with_flags(bc_buffer *out, const char *text);
