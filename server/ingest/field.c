#include "server/ingest/field.h"

static const char *const spaces[] = {" ", "\t", "\r", "\n", "\u00a0", "\u202f", "\u3000", NULL};
static const char *const ornaments[] = {" ", "\u00a0", "$", "€", "£", "¥", "₹", "%",
                                        "(", ")",      "-", "−", "<", ">", NULL};
static const char *const thousands_marks[] = {",", ".", " ", "'", "’", "\u00a0", "\u202f", NULL};

/* The size of the word that the field starts or ends with, or 0. */
static size_t affix_size(ingest_field field, const char *const *words, bool at_end) {
    for (; *words; words++) {
        size_t size = strlen(*words);
        if (size <= field.size &&
            memcmp(field.text + (at_end ? field.size - size : 0), *words, size) == 0) {
            return size;
        }
    }
    return 0;
}

static ingest_field after(ingest_field field, size_t size) {
    return (ingest_field){field.text + size, field.size - size};
}

static ingest_field stripped(ingest_field field, const char *const *words) {
    for (size_t size; (size = affix_size(field, words, false)) > 0;) {
        field = after(field, size);
    }
    for (size_t size; (size = affix_size(field, words, true)) > 0;) {
        field.size -= size;
    }
    return field;
}

ingest_field ingest_trim(ingest_field field) {
    while (field.size > 0 && field.text[0] == ' ') {
        field = after(field, 1);
    }
    bool bare = field.size == 0 ||
                ((signed char)field.text[0] > ' ' && (signed char)field.text[field.size - 1] > ' ');
    return bare ? field : stripped(field, spaces);
}

static bool is_word(ingest_field field, const char *word) {
    return strlen(word) == field.size && memcmp(word, field.text, field.size) == 0;
}

bool ingest_is_among(ingest_field field, const bc_strings *words) {
    for (size_t i = 0; i < words->count; i++) {
        if (is_word(field, words->items[i])) {
            return true;
        }
    }
    return false;
}

bool ingest_is_missing(ingest_field field, const bc_strings *missing_words) {
    return field.size == 0 || is_word(field, "?") || is_word(field, "NA") ||
           is_word(field, "NaN") || is_word(field, "nan") || is_word(field, "null") ||
           is_word(field, "NULL") || ingest_is_among(field, missing_words);
}

static size_t leading_digits(ingest_field field) {
    size_t count = 0;
    while (count < field.size && field.text[count] >= '0' && field.text[count] <= '9') {
        count++;
    }
    return count;
}

/* 1,234,567.8 and the Indian 12,34,567.8: the last group has three digits. */
static bool read_grouped(ingest_field field, char decimal_mark, double *value) {
    char plain[64];
    if (field.size < 5 || field.size > sizeof plain) {
        return false;
    }
    size_t sign = field.text[0] == '-' || field.text[0] == '+';
    size_t digits = leading_digits(after(field, sign)), size = sign + digits;
    if (digits == 0 || digits > 3 || field.text[sign] == '0') {
        return false;
    }
    memcpy(plain, field.text, size);
    ingest_field rest = after(field, size);
    const char *first_mark = rest.text;
    size_t mark_size = affix_size(rest, thousands_marks, false);
    if (mark_size == 0 || *first_mark == decimal_mark) {
        return false;
    }
    while (rest.size > mark_size && memcmp(rest.text, first_mark, mark_size) == 0) {
        rest = after(rest, mark_size);
        digits = leading_digits(rest);
        if (digits != 2 && digits != 3) {
            return false;
        }
        memcpy(plain + size, rest.text, digits);
        size += digits;
        rest = after(rest, digits);
    }
    memcpy(plain + size, rest.text, rest.size);
    return digits == 3 && (rest.size == 0 || rest.text[0] == decimal_mark) &&
           ingest_parse_decimal(plain, size + rest.size, decimal_mark, value);
}

bool ingest_read_typeset(ingest_field field, ingest_notation notation, double *value) {
    size_t minus = affix_size(field, (const char *const[]){"−", NULL}, false);
    if (minus == 0) {
        return notation.thousands && read_grouped(field, notation.decimal_mark, value);
    }
    field = after(field, minus);
    bool number = leading_digits(field) > 0 && ingest_read_number(field, notation, value);
    if (number) {
        *value = -*value;
    }
    return number;
}

bool ingest_fits_mark(ingest_field field, char decimal_mark) {
    double value;
    return ingest_read_number(field, (ingest_notation){decimal_mark, true}, &value);
}

static bool is_letter(char c) {
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
}

ingest_kind ingest_kind_of(ingest_field field, ingest_notation notation) {
    double value;
    if (ingest_parse_decimal(field.text, field.size, notation.decimal_mark, &value)) {
        return isfinite(value) ? INGEST_NUMBER : INGEST_NEAR_NUMBER;
    }
    if (field.size == 0 || is_letter(field.text[0]) || is_letter(field.text[field.size - 1])) {
        return INGEST_TEXT;
    }
    if (ingest_read_number(field, notation, &value)) {
        return INGEST_NUMBER;
    }
    ingest_field core = stripped(field, ornaments);
    if (!ingest_fits_mark(core, '.') && !ingest_fits_mark(core, ',')) {
        return INGEST_TEXT;
    }
    bool marked = memchr(core.text, ',', core.size) || memchr(core.text, '.', core.size);
    return marked && (ingest_fits_mark(field, '.') || ingest_fits_mark(field, ','))
               ? INGEST_OTHER_NOTATION
               : INGEST_NEAR_NUMBER;
}

ingest_excerpt ingest_excerpt_of(ingest_field field) {
    ingest_excerpt excerpt = {0};
    size_t size = bc_min(field.size, sizeof excerpt.text - sizeof "…");
    memcpy(excerpt.text, field.text, size);
    if (size < field.size) {
        bc_mend_text(excerpt.text);
        memcpy(excerpt.text + strlen(excerpt.text), "…", sizeof "…");
    }
    return excerpt;
}
