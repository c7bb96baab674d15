/* Numbers as text, with C++'s std::to_chars. */
#pragma once

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { API_NUMBER_TEXT_SIZE = 32 };

/* The shortest text that reads back as `value`, with a NUL. Gives its length. */
size_t api_number_text(double value, char text[API_NUMBER_TEXT_SIZE]);

#ifdef __cplusplus
}
#endif
