/* Text for terminals. Whatever comes from a table, a daemon or a file name passes through here. */
#pragma once

#include "core/base/buffer.h"

#include <stdio.h>

enum { CLIENT_LINE_WIDTH = 80 };

/* Call once, before the others: text is UTF-8 whatever the user's locale. */
void client_text_init(void);

/* Appends `text`, with control characters, direction overrides and invalid bytes as escapes. */
void client_put_safe(bc_buffer *out, const char *text);
/* The same, but line ends and tabs stay. */
void client_put_safe_lines(bc_buffer *out, const char *text);
/* The columns that `size` bytes of safe text take. */
size_t client_width(const char *text, size_t size);
void client_put_spaces(bc_buffer *out, size_t count);
/* Safe text, wrapped, and a line end. It goes on from the current column, and later lines are
 * indented. */
void client_put_paragraph(bc_buffer *out, size_t indent, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* Writes and flushes. */
bc_status client_print(const bc_buffer *text, FILE *stream, bc_error *error);

/* Formatted numbers, which last until the end of the statement. NaN is "NA". */
typedef struct {
    char text[40];
} client_number;

/* 20,190 */
client_number client_count(double value);
client_number client_digits(double value, int digits);
client_number client_decimals(double value, int decimals);
/* With the decimals that show `spread` to two digits. */
client_number client_to_spread(double value, double spread);
/* 1.5 MB */
client_number client_bytes(double bytes);

static inline const char *client_plural(double count) {
    return count == 1 ? "" : "s";
}
