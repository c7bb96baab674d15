#include "client/display/text.h"

#include "core/base/arena.h"

#include <errno.h>
#include <locale.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>
#include <wchar.h>

void client_text_init(void) {
    setlocale(LC_CTYPE, "C.UTF-8");
}

/* The length of the first character, or 0 if it is invalid. */
static size_t decode(const char *text, size_t size, wchar_t *character) {
    mbstate_t state = {0};
    size_t length = mbrtowc(character, text, size, &state);
    return length > size ? 0 : length;
}

static bool is_harmful(wchar_t c) {
    bool control = c < 0x20 || (c >= 0x7f && c < 0xa0);
    bool reorders = (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
    return control || reorders;
}

static void put_escaped(bc_buffer *out, const char *text, bool keep_lines) {
    for (size_t left = strlen(text), length = 0; left > 0; text += length, left -= length) {
        wchar_t c = 0;
        length = decode(text, left, &c);
        bool layout = c == '\n' || c == '\t' || (c == '\r' && text[1] == '\n');
        if (length == 0) {
            bc_buffer_printf(out, "\\x%02x", (unsigned char)*text);
            length = 1;
        } else if (is_harmful(c) && !(keep_lines && layout)) {
            bc_buffer_printf(out, c < 0x80 ? "\\x%02x" : "\\u%04x", (unsigned)c);
        } else {
            bc_buffer_append(out, text, length);
        }
    }
}

void client_put_safe(bc_buffer *out, const char *text) {
    put_escaped(out, text, false);
}

void client_put_safe_lines(bc_buffer *out, const char *text) {
    put_escaped(out, text, true);
}

size_t client_width(const char *text, size_t size) {
    size_t width = 0;
    for (size_t at = 0; at < size;) {
        wchar_t c = 0;
        size_t length = decode(text + at, size - at, &c);
        int columns = length ? wcwidth(c) : 1;
        width += columns < 0 ? 1 : (size_t)columns;
        at += length ? length : 1;
    }
    return width;
}

void client_put_spaces(bc_buffer *out, size_t count) {
    bc_buffer_printf(out, "%*s", (int)count, "");
}

static size_t current_column(const bc_buffer *out) {
    size_t start = out->size;
    while (start > 0 && out->bytes[start - 1] != '\n') {
        start--;
    }
    return start == out->size ? 0 : client_width(out->bytes + start, out->size - start);
}

void client_put_paragraph(bc_buffer *out, size_t indent, const char *format, ...) {
    BC_SCRATCH(scratch);
    BC_SCRATCH_BUFFER(safe);
    va_list values;
    va_start(values, format);
    const char *raw = bc_arena_vprintf(&scratch, format, values);
    va_end(values);
    client_put_safe(&safe, raw ? raw : "");
    out->failed |= !raw || safe.failed;

    size_t column = current_column(out);
    for (const char *word = safe.bytes; word && *word;) {
        size_t spaces = strspn(word, " "), size = spaces + strcspn(word + spaces, " ");
        if (spaces > 0 && column + client_width(word, size) > CLIENT_LINE_WIDTH) {
            bc_buffer_printf(out, "\n%*s", (int)indent, "");
            column = indent;
            word += spaces;
            size -= spaces;
        }
        bc_buffer_append(out, word, size);
        column += client_width(word, size);
        word += size;
    }
    bc_buffer_printf(out, "\n");
}

bc_status client_print(const bc_buffer *text, FILE *stream, bc_error *error) {
    BC_TRY(bc_buffer_status(text, error));
    if ((text->size > 0 && fwrite(text->bytes, text->size, 1, stream) != 1) ||
        fflush(stream) != 0) {
        return BC_FAIL(error, BC_ERR_IO, "Cannot write the output: %s.", strerror(errno));
    }
    return BC_OK;
}

static client_number formatted(const char *format, int precision, double value) {
    client_number number = {"NA"};
    if (!isnan(value)) {
        snprintf(number.text, sizeof number.text, format, precision, value);
    }
    return number;
}

client_number client_decimals(double value, int decimals) {
    bool rounds_to_zero = fabs(value) < 0.5 * pow(10, -decimals); /* never "-0.00" */
    return formatted(fabs(value) < 1e15 ? "%.*f" : "%.*e", decimals, rounds_to_zero ? 0 : value);
}

client_number client_digits(double value, int digits) {
    bool whole = fabs(value) >= pow(10, digits) - 0.5 && fabs(value) < 1e7;
    return whole ? client_decimals(value, 0) : formatted("%.*g", digits, value);
}

client_number client_count(double value) {
    client_number plain = client_decimals(value, 0), grouped = {""};
    size_t length = strlen(plain.text), size = 0;
    if (!(value >= 0 && value < 1e15)) {
        return plain;
    }
    for (size_t i = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0) {
            grouped.text[size++] = ',';
        }
        grouped.text[size++] = plain.text[i];
    }
    return grouped;
}

client_number client_to_spread(double value, double spread) {
    if (!(spread > 0) || !isfinite(spread) || !isfinite(value)) {
        return client_digits(value, 4);
    }
    int decimals = 1 - (int)floor(log10(spread));
    if (decimals <= 7 && fabs(value) < 1e10) {
        return client_decimals(value, decimals > 0 ? decimals : 0);
    }
    double digits = floor(log10(fabs(value))) + decimals + 1;
    return formatted("%.*g", (int)fmin(fmax(digits, 2), 15), value);
}

client_number client_bytes(double bytes) {
    static const char *const formats[] = {"%.*f B", "%.*f kB", "%.*f MB", "%.*f GB"};
    int unit = 0;
    for (; unit < 3 && bytes >= 1000; unit++) {
        bytes /= 1000;
    }
    return formatted(formats[unit], unit > 0, bytes);
}
