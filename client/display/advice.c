#include "client/display/advice.h"

#include <string.h>

const char *client_api_name(const client_option *option) {
    if (option->kind == CLIENT_SETTING) {
        return strcmp(option->name, "charset") == 0 ? option->name : NULL;
    }
    /* Advice about draws is about the sampler's. */
    if (option->kind == CLIENT_PRIOR || option->kind == CLIENT_DOCUMENT ||
        strcmp(option->target, "/projection/draws") == 0) {
        return NULL;
    }
    const char *slash = strrchr(option->target, '/');
    return slash ? slash + 1 : option->target;
}

/* What follows `start` in `text`, or NULL if `text` is NULL or starts otherwise. */
static const char *after(const char *text, const char *start) {
    return text && strncmp(text, start, strlen(start)) == 0 ? text + strlen(start) : NULL;
}

/* Each of these appends its words for the start of `text` and gives the rest, or gives NULL. */

static const char *put_query(bc_buffer *out, const char *text) {
    for (size_t i = 0; i < client_upload_options.count; i++) {
        const client_option *option = &client_upload_options.options[i];
        const char *rest = after(after(text, option->name), "=");
        if (rest && option->kind == CLIENT_QUERY) {
            bc_buffer_printf(out, "--%s=", option->name);
            return rest;
        }
        rest = after(after(after(text, "option '"), option->name), "'");
        if (rest) {
            bc_buffer_printf(out, "option --%s", option->name);
            return rest;
        }
    }
    return NULL;
}

static const char *put_route(bc_buffer *out, const char *text) {
    for (size_t i = 0; i < client_command_count; i++) {
        const char *rest = after(after(after(text, "GET /v1/"), client_commands[i].name), " ");
        if (rest) {
            bc_buffer_printf(out, "`bcore-client %s` ", client_commands[i].name);
            return rest;
        }
    }
    return NULL;
}

static const char *put_field(bc_buffer *out, const client_option *option, const char *text) {
    const char *name = client_api_name(option);
    if (!name || option->kind < CLIENT_TEXT) {
        return NULL;
    }
    const char *value = after(after(after(text, "\""), name), "\": ");
    const char *word = after(value, "\""), *word_end = word ? strchr(word, '"') : NULL;
    if (word_end) {
        bc_buffer_printf(out, "--%s %.*s", option->name, (int)(word_end - word), word);
        return word_end + 1;
    }
    const char *rest = value && !option->value
                           ? after(value, option->kind == CLIENT_TRUE ? "true" : "false")
                           : after(after(after(text, "`"), name), "`");
    if (rest && (value || option->kind != CLIENT_FALSE)) {
        bc_buffer_printf(out, "--%s", option->name);
        return rest;
    }
    return NULL;
}

static const char *put_unchanged(bc_buffer *out, const char *text) {
    const char *close = *text == '"' ? strchr(text + 1, '"') : NULL;
    const char *rest = close ? close + 1 : text + strcspn(text, " ");
    rest += *rest == ' ';
    bc_buffer_printf(out, "%.*s", (int)(rest - text), text);
    return rest;
}

void client_put_with_flags(bc_buffer *out, const client_command *command, const char *text) {
    do {
        const char *rest = put_query(out, text);
        rest = rest ? rest : put_route(out, text);
        for (client_walk walk = {.command = command}; !rest && client_walk_next(&walk);) {
            rest = put_field(out, walk.option, text);
        }
        text = rest ? rest : put_unchanged(out, text);
    } while (*text);
}
