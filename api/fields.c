#include "api/fields.h"

#include "core/base/buffer.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { POINTER_SIZE = sizeof(((bc_error *)NULL)->pointer) };

void api_pointer_join(char *out, size_t size, const char *pointer, const char *key) {
    size_t at = bc_min((size_t)snprintf(out, size, "%s/", pointer), size - 1);
    for (; *key && at + 2 < size; key++) {
        if (*key == '~' || *key == '/') {
            out[at++] = '~';
            out[at++] = *key == '~' ? '0' : '1';
        } else {
            out[at++] = *key;
        }
    }
    out[at] = '\0';
}

static bc_status fail_unknown(bc_error *error, bc_status status, const char *pointer,
                              const char *what, const char *name, const char *const *choices,
                              size_t count) {
    BC_SCRATCH_BUFFER(listed);
    for (size_t i = 0; i < count; i++) {
        bc_buffer_printf(&listed, "%s%s", i > 0 ? ", " : "", choices[i]);
    }
    BC_TRY(bc_buffer_status(&listed, error));
    if (count == 0) {
        return BC_FAIL_FIELD(error, status, pointer, "Unknown %s \"%.100s\".", what, name);
    }
    return BC_FAIL_FIELD(error, status, pointer,
                         "Unknown %s \"%.100s\". Did you mean \"%s\"? The choices are %s.", what,
                         name, bc_nearest_name(name, choices, count), listed.bytes);
}

bc_status api_fail_choice(bc_error *error, const char *pointer, const char *what, const char *name,
                          const char *const *choices, size_t count) {
    return fail_unknown(error, BC_ERR_FIELD, pointer, what, name, choices, count);
}

static bc_status fail_type(const api_field *field, const char *pointer, const char *wanted,
                           bc_error *error) {
    return BC_FAIL_FIELD(error, BC_ERR_FIELD, pointer, "\"%s\" must be %s.", field->name, wanted);
}

static bc_status read_number(const json_t *value, const api_field *field, const char *pointer,
                             void *into, bc_error *error) {
    bool whole = field->kind == API_SIZE;
    const char *wanted = whole ? "a whole number" : "a number";
    double number = json_number_value(value);
    if (!json_is_number(value) || (whole && number != floor(number))) {
        return fail_type(field, pointer, wanted, error);
    }
    if (number < field->min || (field->above_min && number == field->min)) {
        return BC_FAIL_FIELD(error, BC_ERR_FIELD, pointer, "\"%s\" must be %s %.16g, not %.16g.",
                             field->name, field->above_min ? "above" : "at least", field->min,
                             number);
    }
    double max = whole ? fmin(field->max, 0x1p53) : field->max;
    if (number > max) {
        return BC_FAIL_FIELD(error, BC_ERR_FIELD, pointer,
                             "\"%s\" must be at most %.16g, not %.16g.", field->name, max, number);
    }
    if (whole && json_is_integer(value) && json_integer_value(value) != (json_int_t)number) {
        return BC_FAIL_FIELD(error, BC_ERR_FIELD, pointer,
                             "\"%s\" must be at most %.16g, not %" JSON_INTEGER_FORMAT ".",
                             field->name, max, json_integer_value(value));
    }
    if (whole) {
        *(size_t *)into = (size_t)number;
    } else {
        *(double *)into = number;
    }
    return BC_OK;
}

static bc_status read_choice(const char *name, const api_field *field, const char *pointer,
                             int *into, bc_error *error) {
    size_t count = 0;
    for (; field->choices[count]; count++) {
        if (strcmp(field->choices[count], name) == 0) {
            *into = (int)count;
            return BC_OK;
        }
    }
    return api_fail_choice(error, pointer, field->name, name, field->choices, count);
}

static bc_status read_names(const json_t *array, const api_field *field, const char *pointer,
                            bc_strings *into, bc_arena *arena, bc_error *error) {
    size_t count = json_array_size(array);
    bc_strings names = {BC_NEW(arena, const char *, count), count, count};
    json_auto_t *seen = json_object();
    BC_TRY(bc_arena_status(arena, error));
    for (size_t i = 0; i < count; i++) {
        char at[POINTER_SIZE + 24];
        snprintf(at, sizeof at, "%s/%zu", pointer, i);
        const char *name = json_string_value(json_array_get(array, i));
        if (!name) {
            return fail_type(field, at, "an array of strings", error);
        }
        if (json_object_get(seen, name)) {
            return BC_FAIL_FIELD(error, BC_ERR_FIELD, at, "\"%s\" lists \"%.100s\" twice.",
                                 field->name, name);
        }
        api_set(&seen, name, json_true());
        BC_TRY(api_built(seen, error));
        names.items[i] = name;
    }
    *into = names;
    return BC_OK;
}

static bc_status read_field(const json_t *value, const api_field *field, const char *pointer,
                            void *into, bc_arena *arena, bc_error *error) {
    const char *text = json_string_value(value);
    switch (field->kind) {
    case API_TEXT:
        *(const char **)into = text;
        return text ? BC_OK : fail_type(field, pointer, "a string", error);
    case API_CHOICE:
        return text ? read_choice(text, field, pointer, into, error)
                    : fail_type(field, pointer, "a string", error);
    case API_FLAG:
        *(bool *)into = json_is_true(value);
        return json_is_boolean(value) ? BC_OK : fail_type(field, pointer, "true or false", error);
    case API_NUMBER:
    case API_SIZE:
        return read_number(value, field, pointer, into, error);
    case API_NAMES:
        return json_is_array(value) ? read_names(value, field, pointer, into, arena, error)
                                    : fail_type(field, pointer, "an array of strings", error);
    default:
        break;
    }
    if (field->kind == API_OBJECT && !json_is_object(value)) {
        return fail_type(field, pointer, "an object", error);
    }
    if (field->kind == API_ARRAY && !json_is_array(value)) {
        return fail_type(field, pointer, "an array", error);
    }
    *(const json_t **)into = value;
    return BC_OK;
}

static bc_status refuse_unknown_fields(const json_t *object, const char *pointer,
                                       const api_field *fields, size_t count, bc_error *error) {
    BC_SCRATCH(scratch);
    bc_strings known = {BC_NEW(&scratch, const char *, count), count, count};
    BC_TRY(bc_arena_status(&scratch, error));
    for (size_t i = 0; i < count; i++) {
        known.items[i] = fields[i].name;
    }
    json_t *members = (json_t *)object; /* jansson's iterators do not take const */
    for (void *at = json_object_iter(members); at; at = json_object_iter_next(members, at)) {
        const char *key = json_object_iter_key(at);
        if (bc_strings_find(&known, key) < 0) {
            char place[POINTER_SIZE];
            api_pointer_join(place, sizeof place, pointer, key);
            return fail_unknown(error, BC_ERR_UNKNOWN_FIELD, place, "field", key, known.items,
                                count);
        }
    }
    return BC_OK;
}

bc_status api_fields_read(const json_t *object, const char *pointer, const api_field *fields,
                          size_t count, void *into, bc_arena *arena, bc_error *error) {
    if (object && !json_is_object(object)) {
        return BC_FAIL_FIELD(error, BC_ERR_FIELD, pointer, "%s must be a JSON object.",
                             *pointer ? pointer : "The request");
    }
    BC_TRY(refuse_unknown_fields(object, pointer, fields, count, error));
    for (const api_field *field = fields; field < fields + count; field++) {
        const json_t *value = json_object_get(object, field->name);
        char place[POINTER_SIZE];
        api_pointer_join(place, sizeof place, pointer, field->name);
        if (value && !json_is_null(value)) {
            BC_TRY(read_field(value, field, place, (char *)into + field->offset, arena, error));
        } else if (field->required) {
            return BC_FAIL_FIELD(error, BC_ERR_FIELD, place, "\"%s\" is required.", field->name);
        }
    }
    return BC_OK;
}

static json_t *write_field(const api_field *field, const void *from) {
    switch (field->kind) {
    case API_TEXT: {
        const char *text = *(const char *const *)from;
        return text ? json_string(text) : json_null();
    }
    case API_CHOICE:
        return json_string(field->choices[*(const int *)from]);
    case API_FLAG:
        return json_boolean(*(const bool *)from);
    case API_NUMBER:
        return api_number(*(const double *)from);
    case API_SIZE: {
        size_t size = *(const size_t *)from;
        return size == 0 && field->min > 0 ? json_null() : json_integer((json_int_t)size);
    }
    case API_NAMES:
        return ((const bc_strings *)from)->items ? api_strings(from) : json_null();
    default: {
        const json_t *value = *(const json_t *const *)from;
        return value ? json_incref((json_t *)value) : json_null();
    }
    }
}

json_t *api_fields_write(const api_field *fields, size_t count, const void *from) {
    json_t *object = json_object();
    for (const api_field *field = fields; object && field < fields + count; field++) {
        api_set(&object, field->name, write_field(field, (const char *)from + field->offset));
    }
    return object;
}
