#include "api/json.h"

#include <math.h>

json_t *api_number(double value) {
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *api_numbers(const double *values, size_t count) {
    json_t *array = json_array();
    for (size_t i = 0; array && i < count; i++) {
        api_append(&array, api_number(values[i]));
    }
    return array;
}

json_t *api_strings(const bc_strings *list) {
    json_t *array = json_array();
    for (size_t i = 0; array && i < list->count; i++) {
        api_append(&array, json_string(list->items[i]));
    }
    return array;
}

void api_append(json_t **array, json_t *item) {
    if (json_array_append_new(*array, item) != 0) {
        json_decref(*array);
        *array = NULL;
    }
}

void api_set(json_t **object, const char *key, json_t *value) {
    if (json_object_set_new(*object, key, value) != 0) {
        json_decref(*object);
        *object = NULL;
    }
}

bc_status api_built(const json_t *value, bc_error *error) {
    return value ? BC_OK : BC_FAIL_MEMORY(error);
}
