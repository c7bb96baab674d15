#include "api/export/template.h"

#include <string.h>

typedef struct api_blank {
    const char *name, *value;
    api_blanks *first_item, *last_item;
    struct api_blank *older;
} blank;

/* The name ends at a bar, a brace or the end of the text. */
static blank *find_own(const api_blanks *blanks, const char *name) {
    size_t length = strcspn(name, "|}");
    blank *own = blanks->newest;
    while (own && (strncmp(own->name, name, length) != 0 || own->name[length])) {
        own = own->older;
    }
    return own;
}

static blank find(const api_blanks *blanks, const char *name) {
    for (; blanks; blanks = blanks->outer) {
        const blank *own = find_own(blanks, name);
        if (own) {
            return *own;
        }
    }
    return (blank){.value = ""};
}

static blank *add(api_blanks *blanks, const char *name, const char *value) {
    blank made = {name, value, .older = blanks->newest};
    blank *own = value ? BC_COPY(blanks->arena, blank, &made, 1) : NULL;
    blanks->newest = own ? own : blanks->newest;
    return own;
}

void api_blank_set(api_blanks *blanks, const char *name, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add(blanks, name, bc_arena_vprintf(blanks->arena, format, arguments));
    va_end(arguments);
}

void api_blank_flag(api_blanks *blanks, const char *name, bool holds) {
    add(blanks, name, holds ? "yes" : "");
}

void api_blank_count(api_blanks *blanks, const char *name, size_t count) {
    api_blank_set(blanks, name, "%zu", count);
}

void api_blank_range(api_blanks *blanks, size_t first, size_t count) {
    api_blank_count(blanks, "start", first);
    api_blank_count(blanks, "first", first + 1);
    api_blank_count(blanks, "last", first + count);
}

api_blanks *api_blank_item(api_blanks *blanks, const char *name) {
    blank *list = find_own(blanks, name);
    list = list ? list : add(blanks, name, "");
    api_blanks *item = BC_NEW(blanks->arena, api_blanks, 1);
    if (!list || !item) {
        return blanks;
    }
    *item = (api_blanks){.arena = blanks->arena, .outer = blanks};
    *(list->last_item ? &list->last_item->next : &list->first_item) = item;
    list->last_item = item;
    return item;
}

static bool holds(const char *condition, const api_blanks *blanks) {
    bool negated = *condition == '!', found = false;
    const char *name = condition + negated;
    do {
        blank own = find(blanks, name);
        found |= *own.value || own.first_item;
        name += strcspn(name, "|}");
    } while (*name++ == '|');
    return found != negated;
}

static bool is_tag(const char *text, char kind) {
    return text[0] == '{' && text[1] == '{' && text[2] == kind;
}

static const char *after_tag(const char *tag) {
    return strstr(tag, "}}") + 2;
}

static const char *next_line(const char *line) {
    const char *end = strchrnul(line, '\n');
    return end + (*end == '\n');
}

static const char *after_section(const char *line) {
    int depth = 0;
    do {
        depth += is_tag(line, '#') + is_tag(line, '*') - is_tag(line, '/');
        line = next_line(line);
    } while (depth > 0 && *line);
    return line;
}

static void fill_line(const char *line, const api_blanks *blanks, bc_buffer *out) {
    for (; is_tag(line, '?'); line = after_tag(line)) {
        if (!holds(line + 3, blanks)) {
            return;
        }
    }
    if (is_tag(line, '>')) {
        api_template_fill(find(blanks, line + 3).value, blanks, out);
        return;
    }
    const char *end = next_line(line), *tag;
    while ((tag = memmem(line, end - line, "{{", 2))) {
        const char *value = find(blanks, tag + 2).value;
        bc_buffer_append(out, line, tag - line);
        bc_buffer_append(out, value, strlen(value));
        line = after_tag(tag);
    }
    bc_buffer_append(out, line, end - line);
}

/* It stops at the end of the section that `text` is in. */
void api_template_fill(const char *text, const api_blanks *blanks, bc_buffer *out) {
    for (; *text && !is_tag(text, '/'); text = after_section(text)) {
        if (is_tag(text, '*')) {
            for (const api_blanks *item = find(blanks, text + 3).first_item; item;
                 item = item->next) {
                api_template_fill(next_line(text), item, out);
            }
        } else if (!is_tag(text, '#')) {
            fill_line(text, blanks, out);
        } else if (holds(text + 3, blanks)) {
            api_template_fill(next_line(text), blanks, out);
        }
    }
}
