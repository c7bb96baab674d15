#include "client/command_line/spec.h"

#include "core/base/buffer.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

bc_status client_read_json(const char *path, json_t **object, bc_error *error) {
    BC_SCRATCH_BUFFER(text);
    FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "re");
    char block[4096];
    for (size_t size; file && !text.failed && (size = fread(block, 1, sizeof block, file)) > 0;) {
        bc_buffer_append(&text, block, size);
    }
    int cause = !file || ferror(file) ? errno : 0;
    if (file && file != stdin) {
        fclose(file);
    }
    if (cause) {
        return CLIENT_FAIL_USAGE(error, "Cannot read %s: %s.", path, strerror(cause));
    }
    BC_TRY(bc_buffer_status(&text, error));
    const char *bytes = text.bytes ? text.bytes : "";
    size_t mark = strncmp(bytes, "\xef\xbb\xbf", 3) == 0 ? 3 : 0; /* as Windows editors save it */
    json_error_t fault;
    json_auto_t *value = json_loadb(bytes + mark, text.size - mark, JSON_REJECT_DUPLICATES, &fault);
    if (!value) {
        return BC_FAIL(error, BC_ERR_MALFORMED, "%s is not JSON, at line %d, column %d: %s.", path,
                       fault.line, fault.column, fault.text);
    }
    if (!json_is_object(value)) {
        return CLIENT_FAIL_USAGE(error, "%s must hold one JSON object, in braces.", path);
    }
    *object = json_incref(value);
    return BC_OK;
}

static const char *trimmed(const char *text, size_t size, bc_arena *arena) {
    for (; size > 0 && *text == ' '; size--) {
        text++;
    }
    while (size > 0 && text[size - 1] == ' ') {
        size--;
    }
    return bc_arena_printf(arena, "%.*s", (int)size, text);
}

/* The items between commas. Backticks quote an item, as in a formula. */
static bc_strings split_list(const char *text, bc_arena *arena) {
    bc_strings items = {0};
    while (*(text += strspn(text, ", "))) {
        const char *closing = *text == '`' ? strchr(text + 1, '`') : NULL;
        size_t size = closing ? (size_t)(closing - text) + 1 : strcspn(text, ",");
        const char *item =
            closing ? trimmed(text + 1, size - 2, arena) : trimmed(text, size, arena);
        bc_strings_add(&items, arena, "%s", item ? item : "");
        text += size;
    }
    return items;
}

/* NULL unless all of `text` is a finite number. A whole one may be written as 1e6. */
static json_t *parse_number(const char *text, bool whole) {
    char *end = NULL;
    errno = 0;
    long long integer = strtoll(text, &end, 10);
    if (end != text && !*end && errno == 0) {
        return json_integer(integer);
    }
    double value = strtod(text, &end);
    if (end == text || *end || (whole && !(value == floor(value) && fabs(value) < 0x1p53))) {
        return NULL;
    }
    return whole ? json_integer((json_int_t)value) : json_real(value);
}

static json_t *parse_list(const char *text, bool numbers) {
    BC_SCRATCH(scratch);
    bc_strings items = split_list(text, &scratch);
    json_t *list = scratch.failed ? NULL : json_array();
    for (size_t i = 0; list && i < items.count; i++) {
        api_append(&list,
                   numbers ? parse_number(items.items[i], false) : json_string(items.items[i]));
    }
    return list;
}

/* A prior's name may hold "=" or "~", so it ends at the last one outside the density's brackets. */
static const char *end_of_parameter(const char *text) {
    int depth = 0;
    for (size_t at = strlen(text); at-- > 0;) {
        depth += (text[at] == ')') - (text[at] == '(');
        if (depth <= 0 && (text[at] == '=' || text[at] == '~')) {
            return text + at;
        }
    }
    return strchr(text, '=');
}

/* NAME=VALUE as an object of one member. A level may hold "=". */
static json_t *parse_member(const char *text, client_option_kind kind) {
    bool levels = kind == CLIENT_LEVELS;
    const char *sign = kind != CLIENT_PRIOR ? strchr(text, '=') : end_of_parameter(text);
    if (!sign || sign == text) {
        return NULL;
    }
    BC_SCRATCH(scratch);
    const char *name = trimmed(text, (size_t)(sign - text), &scratch);
    const char *value = trimmed(sign + 1, strlen(sign + 1), &scratch);
    return scratch.failed
               ? NULL
               : json_pack("{s:o}", name, levels ? parse_list(value, false) : json_string(value));
}

static bc_status parse_value(const client_given *given, json_t **value, bc_error *error) {
    const client_option *option = given->option;
    const char *wanted = "text in UTF-8";
    switch (option->kind) {
    case CLIENT_DOCUMENT:
        return client_read_json(given->value, value, error);
    case CLIENT_TRUE:
    case CLIENT_FALSE:
        *value = json_boolean(option->kind == CLIENT_TRUE);
        break;
    case CLIENT_NUMBER:
    case CLIENT_INTEGER:
        *value = parse_number(given->value, option->kind == CLIENT_INTEGER);
        wanted = option->kind == CLIENT_INTEGER ? "a whole number" : "a number, such as 0.5";
        break;
    case CLIENT_NAMES:
        *value = parse_list(given->value, false);
        break;
    case CLIENT_NUMBERS:
        *value = strchr(given->value, ',') ? parse_list(given->value, true)
                                           : parse_number(given->value, false);
        wanted = "numbers with commas between them";
        break;
    case CLIENT_PRIOR:
    case CLIENT_MEMBER:
    case CLIENT_LEVELS:
        *value = parse_member(given->value, option->kind);
        wanted = option->value;
        break;
    default:
        *value = json_string(given->value);
    }
    return *value ? BC_OK
                  : CLIENT_FAIL_USAGE(error, "--%s takes %s, not \"%s\".", option->name, wanted,
                                      given->value);
}

/* The object that holds the pointer's last key, made if need be, or NULL. */
static json_t *parent_of(json_t *object, const char **pointer) {
    const char *key = *pointer + 1;
    for (size_t size; object && key[size = strcspn(key, "/")]; key += size + 1) {
        if (!json_is_object(json_object_getn(object, key, size)) &&
            json_object_setn_new(object, key, size, json_object()) != 0) {
            return NULL;
        }
        object = json_object_getn(object, key, size);
    }
    *pointer = key;
    return object;
}

static bc_status apply(const client_given *given, bool repeated, json_t *spec, bc_error *error) {
    json_auto_t *value = NULL;
    BC_TRY(parse_value(given, &value, error));
    const char *key = given->option->target;
    json_t *parent = parent_of(spec, &key), *old = json_object_get(parent, key);
    int failed = 0;
    if (json_is_object(old) && json_is_object(value) && given->option->kind != CLIENT_DOCUMENT) {
        failed = json_object_update(old, value);
    } else if (repeated && given->option->kind == CLIENT_NAMES) {
        failed = json_array_extend(old, value);
    } else {
        failed = json_object_set(parent, key, value);
    }
    return failed ? BC_FAIL_MEMORY(error) : BC_OK;
}

static bool is_repeated(const client_arguments *arguments, size_t place) {
    for (size_t i = 0; i < place; i++) {
        if (arguments->given[i].option == arguments->given[place].option) {
            return true;
        }
    }
    return false;
}

bc_status client_spec_apply(const client_arguments *arguments, const client_group *group,
                            json_t *spec, bc_error *error) {
    for (int documents = 1; documents >= 0; documents--) {
        for (size_t i = 0; i < arguments->given_count; i++) {
            const client_given *given = &arguments->given[i];
            if (given->group == group && given->option->kind >= CLIENT_TEXT &&
                (given->option->kind == CLIENT_DOCUMENT) == documents) {
                BC_TRY(apply(given, is_repeated(arguments, i), spec, error));
            }
        }
    }
    return BC_OK;
}
