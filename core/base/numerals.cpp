#include "core/base/numerals.h"

#include <charconv>
#include <math.h>
#include <string.h>

size_t bc_read_numeral(const char *text, double *value) {
    const char *first = text + (*text == '+' || *text == '-');
    bool hexadecimal = first[0] == '0' && (first[1] | 0x20) == 'x';
    first += hexadecimal ? 2 : 0;
    auto [end, fault] =
        std::from_chars(first, first + strlen(first), *value,
                        hexadecimal ? std::chars_format::hex : std::chars_format::general);
    if (fault == std::errc::invalid_argument || *first == '-') {
        return 0;
    }
    if (fault == std::errc::result_out_of_range) {
        *value = memchr(first, '-', static_cast<size_t>(end - first)) ? 0 : INFINITY;
    }
    *value = *text == '-' ? -*value : *value;
    return static_cast<size_t>(end - text);
}

void bc_write_numeral(double value, char text[BC_NUMERAL_SIZE]) {
    char *last = text + BC_NUMERAL_SIZE - 1;
    if (fabs(value) < 1e15 && value == trunc(value)) {
        *std::to_chars(text, last, static_cast<long long>(value)).ptr = '\0';
        return;
    }
    double read = NAN;
    for (int digits = 15; digits <= 17 && read != value; digits++) {
        *std::to_chars(text, last, value, std::chars_format::general, digits).ptr = '\0';
        bc_read_numeral(text, &read);
    }
}
