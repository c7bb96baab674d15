#include "api/unicode.h"

#include <stdlib.h>
#include <string.h>
#include <uninorm.h>

const char *api_composed(const char *text, size_t size, bc_arena *arena) {
    uint8_t room[256];
    size_t composed_size = sizeof room;
    uint8_t *composed =
        u8_normalize(UNINORM_NFC, (const uint8_t *)text, size, room, &composed_size);
    if (!composed) {
        arena->failed = true;
        return NULL;
    }
    const char *copy = bc_arena_printf(arena, "%.*s", (int)composed_size, (const char *)composed);
    if (composed != room) {
        free(composed);
    }
    return copy;
}

/* jansson gives NULL for a NULL text, and refuses a NULL key. */
static json_t *composed_value(json_t *value, bc_arena *scratch) {
    if (json_is_string(value)) {
        return json_string(
            api_composed(json_string_value(value), json_string_length(value), scratch));
    }
    if (json_is_array(value)) {
        json_t *array = json_array();
        for (size_t i = 0; array && i < json_array_size(value); i++) {
            api_append(&array, composed_value(json_array_get(value, i), scratch));
        }
        return array;
    }
    if (json_is_object(value)) {
        json_t *object = json_object(), *member;
        const char *key;
        json_object_foreach(value, key, member) {
            api_set(&object, api_composed(key, strlen(key), scratch),
                    composed_value(member, scratch));
        }
        return object;
    }
    return json_incref(value);
}

json_t *api_json_composed(json_t *value) {
    BC_SCRATCH(scratch);
    return composed_value(value, &scratch);
}
