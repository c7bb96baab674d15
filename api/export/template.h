/* Text with blanks, in the manner of Mustache. A condition is one name or several, as `a|b`, and
 * holds if any has a value.
 *
 *     {{name}}                  the value, as it is
 *     {{?condition}}text        a line that is kept only if the condition holds
 *     {{#condition}} … {{/}}    on lines of their own, around lines that are kept likewise
 *
 * A condition that starts with ! holds where it otherwise would not. */
#pragma once

#include "core/base/buffer.h"

typedef struct {
    const char *name;
    const char *value; /* NULL or "" if it has none */
} api_blank;

/* `blanks` ends with a NULL name. */
void api_template_fill(const char *text, const api_blank *blanks, bc_buffer *out);
