/* What one field's text means. */
#pragma once

#include "core/base/strings.h"
#include "server/ingest/decimal.h"

#include <math.h>
#include <string.h>

typedef struct {
    const char *text;
    size_t size;
} ingest_field;

typedef struct {
    char decimal_mark;
    bool thousands; /* whether marks between thousands are read */
} ingest_notation;

typedef enum {
    INGEST_NUMBER,
    INGEST_OTHER_NOTATION, /* a number if points and commas are read another way */
    INGEST_NEAR_NUMBER,    /* such as Inf, $5, 12% or (3) */
    INGEST_TEXT,
    INGEST_MISSING, /* only of a level that an earlier upload gave */
    INGEST_KIND_COUNT
} ingest_kind;

ingest_field ingest_trim(ingest_field field);

/* Without the white space at its ends, no-break spaces among it. */
static inline ingest_field ingest_trimmed(const char *text, size_t size) {
    ingest_field field = {text, size};
    bool bare = size == 0 || ((signed char)text[0] > ' ' && (signed char)text[size - 1] > ' ');
    return bare ? field : ingest_trim(field);
}

/* Takes the first of a run of NUL-terminated fields. They are empty from `end` on. */
static inline ingest_field ingest_next_field(const char **at, const char *end) {
    if (*at >= end) {
        return (ingest_field){"", 0};
    }
    ingest_field field = {*at, strlen(*at)};
    *at += field.size + 1;
    return field;
}

bool ingest_is_among(ingest_field field, const bc_strings *words);
bool ingest_is_missing(ingest_field field, const bc_strings *missing_words);
/* Whether the field is a number with the typographic minus sign, or marks between its thousands. */
bool ingest_read_typeset(ingest_field field, ingest_notation notation, double *value);

/* Whether the field is a finite number. */
static inline bool ingest_read_number(ingest_field field, ingest_notation notation, double *value) {
    return (ingest_parse_decimal(field.text, field.size, notation.decimal_mark, value) ||
            ingest_read_typeset(field, notation, value)) &&
           isfinite(*value);
}

/* Whether it is one with this decimal mark, with or without marks between thousands. */
bool ingest_fits_mark(ingest_field field, char decimal_mark);
ingest_kind ingest_kind_of(ingest_field field, ingest_notation notation);

/* The start of valid UTF-8, to quote in a message. */
typedef struct {
    char text[84];
} ingest_excerpt;
ingest_excerpt ingest_excerpt_of(ingest_field field);
