#include "api/number_text.h"

#include <charconv>
#include <cmath>

size_t api_number_text(double value, char text[API_NUMBER_TEXT_SIZE]) {
    char *last = text + API_NUMBER_TEXT_SIZE - 1;
    /* 100000 stays an integer, although 1e+05 is shorter. */
    bool whole = std::fabs(value) < 1e15 && value == std::trunc(value);
    char *end = whole ? std::to_chars(text, last, static_cast<long long>(value)).ptr
                      : std::to_chars(text, last, value).ptr;
    *end = '\0';
    return static_cast<size_t>(end - text);
}
