#include "core/model/expression/syntax.h"

#include <stdio.h>
#include <string.h>

bc_syntax *bc_syntax_new(bc_arena *arena, bc_syntax_kind kind, const char *text,
                         const char *pointer, bc_syntax *const *args, size_t count) {
    bc_syntax *node = BC_NEW(arena, bc_syntax, 1);
    bc_syntax **copy = count ? BC_COPY(arena, bc_syntax *, args, count) : NULL;
    if (arena->failed) {
        return NULL;
    }
    *node = (bc_syntax){
        .kind = kind, .text = text, .pointer = pointer, .args = copy, .count = count, .height = 1};
    for (size_t a = 0; a < count; a++) {
        node->height = bc_max(node->height, args[a]->height + 1);
    }
    return node;
}

bool bc_syntax_is(const bc_syntax *node, bc_syntax_kind kind, const char *text) {
    return node->kind == kind && strcmp(node->text, text) == 0;
}

bool bc_starts_name(char byte) {
    return (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z') || byte == '_' ||
           byte == '.' || (unsigned char)byte >= 0x80;
}

bool bc_continues_name(char byte) {
    return bc_starts_name(byte) || (byte >= '0' && byte <= '9');
}

static bool needs_backticks(const char *name) {
    const char *end = name;
    while (bc_continues_name(*end)) {
        end++;
    }
    return *end || !bc_starts_name(*name) || (name[0] == '.' && name[1] <= '9');
}

static void print_quoted(const char *text, char quote, bc_buffer *out) {
    bc_buffer_append(out, &quote, 1);
    for (; *text; text++) {
        if (*text == quote || *text == '\\') {
            bc_buffer_append(out, "\\", 1);
        }
        bc_buffer_append(out, text, 1);
    }
    bc_buffer_append(out, &quote, 1);
}

void bc_syntax_print(const bc_syntax *node, bc_buffer *out) {
    if (node->kind == BC_SYNTAX_TEXT) {
        print_quoted(node->text, '"', out);
    } else if (node->kind == BC_SYNTAX_NAME && needs_backticks(node->text)) {
        print_quoted(node->text, '`', out);
    } else if (node->kind == BC_SYNTAX_NAME || node->kind == BC_SYNTAX_NUMBER) {
        bc_buffer_printf(out, "%s", node->text);
    } else if (node->kind == BC_SYNTAX_OPERATOR) {
        bool tight = node->count == 1 || strchr("^/:", node->text[0]) || !strcmp(node->text, "%%");
        if (node->count == 2) {
            bc_syntax_print(node->args[0], out);
        }
        bc_buffer_printf(out, tight ? "%s" : " %s ", node->text);
        bc_syntax_print(node->args[node->count - 1], out);
    } else {
        bc_buffer_printf(out, "%s(", node->kind == BC_SYNTAX_CALL ? node->text : "");
        for (size_t a = 0; a < node->count; a++) {
            const char *keyword = node->args[a]->keyword;
            bc_buffer_printf(out, "%s%s%s", a ? ", " : "", keyword ? keyword : "",
                             keyword ? " = " : "");
            bc_syntax_print(node->args[a], out);
        }
        bc_buffer_printf(out, ")");
    }
}

void bc_syntax_locate(const bc_syntax *node, bc_error *error) {
    bc_error cause = *error;
    char place[96] = "";
    if (node->source) {
        size_t character = 1;
        for (size_t b = 0; b < node->at; b++) {
            character += ((unsigned char)node->source[b] & 0xC0) != 0x80;
        }
        char near[25];
        bool cut = snprintf(near, sizeof near, "%s", node->source + node->at) >= (int)sizeof near;
        bc_mend_text(near);
        if (*near) {
            snprintf(place, sizeof place, "At character %zu, \"%s%s\": ", character, near,
                     cut ? "…" : "");
        } else {
            snprintf(place, sizeof place, "At character %zu, the end: ", character);
        }
    }
    bc_error_set(error, cause.status, node->pointer, cause.row, cause.column, "%s%s", place,
                 cause.detail);
}

void bc_syntax_mark_variables(const bc_syntax *tree, bool *used) {
    if (tree && tree->meaning == BC_MEANS_VARIABLE) {
        used[tree->index] = true;
    }
    for (size_t a = 0; tree && a < tree->count; a++) {
        bc_syntax_mark_variables(tree->args[a], used);
    }
}
