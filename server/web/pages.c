#include "server/web/pages.h"

#include <string.h>

/* Defines `name` as the text of a file on the assembler's include path. */
#define EMBED(name, file)                                                                          \
    __asm__(".pushsection .rodata\n" #name ": .incbin \"" file "\"\n.byte 0\n.popsection");        \
    extern const char name[] __attribute__((visibility("hidden"))) /* NOLINT(*-parentheses) */

EMBED(report_html, "report.html");

static void append_text(bc_buffer *html, const char *text) {
    bc_buffer_append(html, text, strlen(text));
}

/* Only a "<" can end a script element early. JSON has it only in strings, which may escape it. */
static void append_inside_script(bc_buffer *html, const char *json) {
    for (const char *bracket; (bracket = strchr(json, '<')); json = bracket + 1) {
        bc_buffer_append(html, json, (size_t)(bracket - json));
        append_text(html, "\\u003c");
    }
    append_text(html, json);
}

void web_compose_report(const char *data, bc_buffer *html) {
    static const char marker[] = "@REPORT_DATA@";
    const char *place = strstr(report_html, marker);
    bc_buffer_append(html, report_html, (size_t)(place - report_html));
    append_inside_script(html, data);
    append_text(html, place + strlen(marker));
}
