/* Reading a JSON object from a table of fields, and writing it back with its defaults. */
#pragma once

#include "api/json.h"

typedef enum {
    API_TEXT,   /* const char *, which points into the JSON */
    API_CHOICE, /* int or enum: the position in `choices` */
    API_FLAG,   /* bool */
    API_NUMBER, /* double within [min, max]; NaN is written as null */
    API_SIZE,   /* size_t within [min, max]; a 0 that is below min is written as null */
    API_NAMES,  /* bc_strings, from an array of distinct strings; NULL items are written as null */
    API_OBJECT, /* const json_t * */
    API_ARRAY,  /* const json_t * */
    API_ANY     /* const json_t * */
} api_field_kind;

typedef struct {
    const char *name;
    api_field_kind kind;
    unsigned offset; /* in the struct that is read into */
    bool required;
    bool above_min; /* min itself is refused */
    double min, max;
    const char *const *choices; /* ends with NULL */
} api_field;

/* Reads `object`, which is at `pointer` in the request, over the defaults in `into`. A field that
 * is absent or null keeps its default, and so do all if `object` is NULL. An unknown field is
 * refused with the nearest name. */
bc_status api_fields_read(const json_t *object, const char *pointer, const api_field *fields,
                          size_t count, void *into, bc_arena *arena, bc_error *error);
json_t *api_fields_write(const api_field *fields, size_t count, const void *from);

/* Refuses `name`, a `what` such as "algorithm", with the choices and the nearest of them. */
bc_status api_fail_choice(bc_error *error, const char *pointer, const char *what, const char *name,
                          const char *const *choices, size_t count);
/* `pointer`/`key`, escaped as RFC 6901 says. */
void api_pointer_join(char *out, size_t size, const char *pointer, const char *key);
