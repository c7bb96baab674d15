#include "server/ingest/lookalikes.h"

#include "api/json.h"

#include <stdlib.h>
#include <string.h>
#include <unictype.h>
#include <uninorm.h>
#include <unistr.h>

/* What is left of `level` without those differences. NULL on failure; the caller frees it. */
static char *plain_form(const char *level) {
    size_t size;
    uint8_t *plain =
        u8_normalize(UNINORM_NFKC, (const uint8_t *)level, strlen(level) + 1, NULL, &size);
    if (!plain) {
        return NULL;
    }
    uint8_t *end = plain;
    ucs4_t character;
    for (const uint8_t *at = plain, *next; (next = u8_next(&character, at)); at = next) {
        if (!uc_is_property_white_space(character) &&
            !uc_is_property_default_ignorable_code_point(character)) {
            memmove(end, at, (size_t)(next - at));
            end += next - at;
        }
    }
    end -= end > plain && end[-1] == '.';
    *end = '\0';
    return (char *)plain;
}

bc_status ingest_find_lookalikes(const bc_strings *levels, const char *pair[2], bc_error *error) {
    json_auto_t *positions = json_object();
    for (size_t i = 0; positions && i < levels->count; i++) {
        char *plain = plain_form(levels->items[i]);
        if (!plain) {
            return BC_FAIL_MEMORY(error);
        }
        const json_t *earlier = json_object_get(positions, plain);
        if (earlier) {
            pair[0] = levels->items[json_integer_value(earlier)];
            pair[1] = levels->items[i];
            free(plain);
            break;
        }
        api_set(&positions, plain, json_integer((json_int_t)i));
        free(plain);
    }
    return api_built(positions, error);
}
