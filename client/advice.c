#include "client/advice.h"

#include "client/options.h"

#include <string.h>

static bool starts_with_option(const char *text) {
    for (size_t i = 0; i < client_upload_options.count; i++) {
        const client_option *option = &client_upload_options.options[i];
        size_t length = strlen(option->name);
        if (option->kind == CLIENT_QUERY && strncmp(text, option->name, length) == 0 &&
            text[length] == '=') {
            return true;
        }
    }
    return false;
}

void client_put_with_flags(bc_buffer *out, const char *text) {
    do {
        size_t length = strcspn(text, " ");
        length += text[length] == ' ';
        bc_buffer_printf(out, "%s%.*s", starts_with_option(text) ? "--" : "", (int)length, text);
        text += length;
    } while (*text);
}
