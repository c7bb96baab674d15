/* Doubles from decimal text, correctly rounded and whatever the locale. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Whether all of the text is a number, which may be infinite or NaN. */
bool ingest_parse_decimal(const char *text, size_t size, char decimal_mark, double *value);

#ifdef __cplusplus
}
#endif
