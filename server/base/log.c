#include "server/base/log.h"

#include "server/base/clock.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void server_log(const char *event, const char *format, ...) {
    char pairs[3072];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(pairs, sizeof pairs, format, arguments);
    va_end(arguments);
    fprintf(stderr, "%s %s %s\n", server_timestamp_now().text, event, pairs);
}

server_escaped server_escape(const char *text) {
    server_escaped escaped;
    char *out = escaped.text;
    const char *full = escaped.text + sizeof escaped.text - sizeof "\\xNN...";
    for (; *text && out <= full; text++) {
        unsigned char byte = *text;
        if (byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\') {
            *out++ = *text;
        } else {
            out += snprintf(out, sizeof "\\xNN", "\\x%02x", byte);
        }
    }
    snprintf(out, sizeof "...", "%s", *text ? "..." : "");
    return escaped;
}
