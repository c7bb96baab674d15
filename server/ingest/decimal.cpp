#include "server/ingest/decimal.h"

#include <fast_float/fast_float.h>

static const char *add_digits(const char *at, const char *end, int64_t *number) {
    for (; at < end && *at >= '0' && *at <= '9'; at++) {
        *number = 10 * *number + (*at - '0');
    }
    return at;
}

/* Most numbers are short and have no exponent. Up to 15 digits and their power of ten are exact, so
 * their quotient is correctly rounded. The sign takes no branch, as it cannot be predicted. */
static bool parse_short(const char *text, size_t size, char decimal_mark, double *value) {
    static const double powers[] = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6, 1e7,
                                    1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14};
    static const double signs[] = {1, -1};
    bool negative = size > 0 && text[0] == '-';
    const char *first = text + negative, *end = text + size;
    if (end - first > 15) {
        return false;
    }
    int64_t number = 0;
    const char *mark = add_digits(first, end, &number);
    const char *fraction = mark + (mark < end && *mark == decimal_mark);
    if (mark == first || add_digits(fraction, end, &number) < end) {
        return false;
    }
    *value = signs[negative] * static_cast<double>(number) / powers[end - fraction];
    return true;
}

__attribute__((flatten)) bool ingest_parse_decimal(const char *text, size_t size, char decimal_mark,
                                                   double *value) {
    if (parse_short(text, size, decimal_mark, value)) {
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
