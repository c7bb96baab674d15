#include "server/ingest/decimal.h"

#include <fast_float/fast_float.h>

/* Whole numbers are common, and up to 15 digits they are exact without the general method. */
static bool parse_digits(const char *text, size_t size, double *value) {
    int64_t number = 0;
    for (size_t i = 0; i < size; i++) {
        if (text[i] < '0' || text[i] > '9') {
            return false;
        }
        number = 10 * number + (text[i] - '0');
    }
    *value = static_cast<double>(number);
    return true;
}

__attribute__((flatten)) bool ingest_parse_decimal(const char *text, size_t size, char decimal_mark,
                                                   double *value) {
    if (size > 0 && size <= 15 && parse_digits(text, size, value)) {
        return true;
    }
    const char *end = text + size;
    if (size > 1 && text[0] == '+' && text[1] != '-') {
        text++;
    }
    fast_float::parse_options options(fast_float::chars_format::general, decimal_mark);
    auto result = fast_float::from_chars_advanced(text, end, *value, options);
    return result.ec == std::errc() && result.ptr == end;
}
