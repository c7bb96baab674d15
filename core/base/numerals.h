/* Numbers as text, whatever the locale. */
#pragma once

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { BC_NUMERAL_SIZE = 32 };

/* Reads the decimal or hexadecimal number that `text` starts with, and gives its length, or 0.
 * The value is infinite if it is too large. */
size_t bc_read_numeral(const char *text, double *value);
/* Writes the first of %.15g, %.16g and %.17g that reads back as `value`. */
void bc_write_numeral(double value, char text[BC_NUMERAL_SIZE]);

#ifdef __cplusplus
}
#endif
