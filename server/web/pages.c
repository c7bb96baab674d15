#include "server/web/pages.h"

#include "api/embed.h"

#include <string.h>

API_EMBED(web_page_html, "page.html");
API_EMBED(web_page_policy, "page.policy");
API_EMBED(web_reference_html, "reference.html");
API_EMBED(web_reference_policy, "reference.policy");
API_EMBED(web_report_html, "report.html");

const web_document web_page = {web_page_html, web_page_policy};
const web_document web_reference = {web_reference_html, web_reference_policy};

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
    const char *place = strstr(web_report_html, marker);
    bc_buffer_append(html, web_report_html, (size_t)(place - web_report_html));
    append_inside_script(html, data);
    append_text(html, place + strlen(marker));
}
