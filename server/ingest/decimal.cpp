#include "server/ingest/decimal.h"

#include <fast_float/fast_float.h>

bool ingest_parse_decimal(const char *text, size_t size, char decimal_mark, double *value) {
    const char *end = text + size;
    if (size > 1 && text[0] == '+' && text[1] != '-') {
        text++;
    }
    fast_float::parse_options options(fast_float::chars_format::general, decimal_mark);
    auto result = fast_float::from_chars_advanced(text, end, *value, options);
    return result.ec == std::errc() && result.ptr == end;
}
