/* Text with blanks, in the manner of Mustache. A condition is one name or several, as `a|b`, and
 * holds if any has a value or items.
 *
 *     {{name}}                  the value, as it is
 *     {{?condition}}text        a line that is kept only if the condition holds
 *     {{#condition}} … {{/}}    on lines of their own, around lines that are kept likewise
 *     {{*name}} … {{/}}         around lines that are repeated for each of the name's items
 *     {{>name}}                 on a line of its own: the value, filled as a template
 *
 * A condition that starts with ! holds where it otherwise would not. */
#pragma once

#include "core/base/arena.h"
#include "core/base/buffer.h"

/* Names with their values. A name that it lacks is looked up in `outer`. A failure marks the
 * arena. */
typedef struct api_blanks {
    bc_arena *arena;
    const struct api_blanks *outer;
    struct api_blank *newest;
    struct api_blanks *next; /* among the items of one name */
} api_blanks;

/* `name` must live as long as the blanks. */
void api_blank_set(api_blanks *blanks, const char *name, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void api_blank_flag(api_blanks *blanks, const char *name, bool holds);
void api_blank_count(api_blanks *blanks, const char *name, size_t count);
/* `count` positions from `first`, which is from 0. Sets `start` to that, `first` to it from 1, and
 * `last`, so that the range is start:last in Python and first:last in Stan and R. */
void api_blank_range(api_blanks *blanks, size_t first, size_t count);
/* A new last item of `name`. On failure it is `blanks` itself. */
api_blanks *api_blank_item(api_blanks *blanks, const char *name);

void api_template_fill(const char *text, const api_blanks *blanks, bc_buffer *out);
