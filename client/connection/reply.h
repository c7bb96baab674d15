/* Reading the daemon's replies. A member that is absent, or of another type, is "" or NaN. */
#pragma once

#include <jansson.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>

static inline const char *client_text_of(const json_t *value) {
    return json_is_string(value) ? json_string_value(value) : "";
}

static inline double client_number_of(const json_t *value) {
    return json_is_number(value) ? json_number_value(value) : NAN;
}

static inline const char *client_text_at(const json_t *object, const char *key) {
    return client_text_of(json_object_get(object, key));
}

static inline double client_number_at(const json_t *object, const char *key) {
    return client_number_of(json_object_get(object, key));
}

static inline bool client_says(const json_t *object, const char *key, const char *text) {
    return strcmp(client_text_at(object, key), text) == 0;
}
