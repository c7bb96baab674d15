#include "api/export/template.h"

#include <string.h>

/* The value of the name that starts at `name`. */
static const char *value_of(const char *name, const api_blank *blanks) {
    size_t length = strcspn(name, "|}");
    for (; blanks->name; blanks++) {
        if (strncmp(blanks->name, name, length) == 0 && !blanks->name[length] && blanks->value) {
            return blanks->value;
        }
    }
    return "";
}

static bool holds(const char *condition, const api_blank *blanks) {
    bool negated = *condition == '!', found = false;
    const char *name = condition + negated;
    do {
        found |= *value_of(name, blanks) != '\0';
        name += strcspn(name, "|}");
    } while (*name++ == '|');
    return found != negated;
}

static const char *after_tag(const char *tag) {
    return strstr(tag, "}}") + 2;
}

static void fill_line(const char *line, const char *end, const api_blank *blanks, bc_buffer *out) {
    const char *tag;
    while ((tag = memmem(line, end - line, "{{", 2))) {
        const char *value = value_of(tag + 2, blanks);
        bc_buffer_append(out, line, tag - line);
        bc_buffer_append(out, value, strlen(value));
        line = after_tag(tag);
    }
    bc_buffer_append(out, line, end - line);
}

void api_template_fill(const char *text, const api_blank *blanks, bc_buffer *out) {
    size_t skipped_depth = 0;
    while (*text) {
        const char *end = strchrnul(text, '\n');
        end += *end == '\n';
        if (strncmp(text, "{{#", 3) == 0) {
            skipped_depth += skipped_depth > 0 || !holds(text + 3, blanks);
        } else if (strncmp(text, "{{/", 3) == 0) {
            skipped_depth -= skipped_depth > 0;
        } else if (skipped_depth == 0 && strncmp(text, "{{?", 3) != 0) {
            fill_line(text, end, blanks, out);
        } else if (skipped_depth == 0 && holds(text + 3, blanks)) {
            fill_line(after_tag(text), end, blanks, out);
        }
        text = end;
    }
}
