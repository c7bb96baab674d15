#include "client/display/failure.h"

#include "api/problem.h"
#include "client/display/advice.h"
#include "client/display/text.h"

#include <ctype.h>
#include <string.h>

/* Whether `detail` has `name` as the API spells it: in quotes, or with an underscore. */
static bool mentions(const char *detail, const char *name) {
    size_t length = strlen(name);
    for (const char *at = detail; (at = strstr(at, name)); at += length) {
        unsigned char before = at == detail ? ' ' : at[-1], after = at[length];
        bool whole = !isalnum(before) && before != '_' && !isalnum(after) && after != '_';
        bool quoted = before == after && (after == '"' || after == '`' || after == '\'');
        if (whole && (quoted || strchr(name, '_') || strcmp(name, "charset") == 0)) {
            return true;
        }
    }
    return false;
}

/* Whether the option sets the field at `pointer`, or one that holds it. */
static bool sets(const client_option *option, const char *pointer) {
    if (option->kind < CLIENT_TEXT) {
        return false;
    }
    size_t length = strlen(option->target);
    return strncmp(pointer, option->target, length) == 0 &&
           (!pointer[length] || pointer[length] == '/');
}

/* The nearest such option. */
static const client_option *option_at(const client_command *command, const char *pointer) {
    const client_option *found = NULL;
    for (client_walk walk = {.command = command}; client_walk_next(&walk);) {
        if (sets(walk.option, pointer) &&
            (!found || strlen(walk.option->target) > strlen(found->target))) {
            found = walk.option;
        }
    }
    return found;
}

/* The --model that holds the field at `pointer`, unless another given option set that field. */
static const client_given *document_at(const client_arguments *arguments, const char *pointer) {
    const client_given *found = NULL;
    for (size_t i = 0; i < arguments->given_count; i++) {
        const client_given *given = &arguments->given[i];
        if (sets(given->option, pointer)) {
            if (given->option->kind != CLIENT_DOCUMENT) {
                return NULL;
            }
            found = given;
        }
    }
    return found;
}

static void put_use(bc_buffer *out, const client_option *option) {
    bc_buffer_printf(out, "  Use:     --%s%s%s\n", option->name, option->value ? " " : "",
                     option->value ? option->value : "");
}

/* `detail` is the error's, as it was shown. */
static void put_options(bc_buffer *out, const client_command *command, const char *detail,
                        const bc_error *error) {
    const client_option *at_fault = option_at(command, error->pointer);
    if (at_fault && at_fault->kind != CLIENT_DOCUMENT) {
        bc_buffer_printf(out, "  Option:  --%s\n", at_fault->name);
    } else if (*error->pointer && strcmp(error->pointer, "/model") != 0) {
        bc_buffer_printf(out, "  Field:   ");
        client_put_paragraph(out, 0, "%s", error->pointer);
        if (at_fault) {
            put_use(out, at_fault);
        }
    }
    bool quotes_names = strstr(detail, "Did you mean"); /* the user's, not the API's */
    for (client_walk walk = {.command = command}; !quotes_names && client_walk_next(&walk);) {
        const char *name = client_api_name(walk.option);
        bool too_late = at_fault && walk.group == &client_upload_options;
        if (name && walk.option != at_fault && !too_late && strcmp(name, error->column) != 0 &&
            mentions(detail, name)) {
            put_use(out, walk.option);
        }
    }
    if (error->status == BC_ERR_UNAUTHORIZED) {
        bc_buffer_printf(out, "  Use:     --token-file FILE\n");
    }
}

void client_put_failure(bc_buffer *out, const client_command *command, const bc_error *error) {
    BC_SCRATCH_BUFFER(detail);
    client_put_with_flags(&detail, command, error->detail);
    const char *shown = command && !detail.failed ? detail.bytes : error->detail;
    bc_buffer_printf(out, "bcore-client: ");
    client_put_safe(out, shown);
    bc_buffer_printf(out, "\n");
    if (error->line > 0) {
        bc_buffer_printf(out, "  Line:    %lld\n", (long long)error->line);
    }
    if (*error->column) {
        bc_buffer_printf(out, "  Column:  ");
        client_put_safe(out, error->column);
        bc_buffer_printf(out, "\n");
    }
    if (command) {
        put_options(out, command, shown, error);
    }
}

static void put_document(bc_buffer *out, const client_given *document, const char *pointer) {
    bc_buffer_printf(out, "  Option:  --%s ", document->option->name);
    client_put_safe(out, document->value);
    const char *inside = pointer + strlen(document->option->target);
    if (*inside) {
        bc_buffer_printf(out, "\n  Field:   ");
        client_put_safe(out, inside);
    }
    bc_buffer_printf(out, "\n");
}

int client_report_failure(client_session *session, const bc_error *error) {
    BC_SCRATCH_BUFFER(text);
    bc_error unseen;
    client_progress_clear(&session->progress);
    /* A file speaks the API's words, so those are not turned into options. */
    const client_given *document = document_at(&session->arguments, error->pointer);
    client_put_failure(&text, session->problem && !document ? session->arguments.command : NULL,
                       error);
    if (document) {
        put_document(&text, document, error->pointer);
    }
    if (session->progress_made) {
        bc_buffer_printf(&text, "%s", session->progress_made);
    }
    if (client_print(&text, stderr, &unseen) != BC_OK) {
        fputs("bcore-client: Out of memory.\n", stderr);
    }
    if (client_value(&session->arguments, "json") && !session->answered) {
        json_auto_t *problem =
            session->problem ? json_incref(session->problem) : api_problem(error);
        (void)client_answer(session, problem, NULL, &unseen);
    }
    if (session->exit_status) {
        return session->exit_status;
    }
    return api_problem_status(error->status) < 500 ? CLIENT_EXIT_REFUSED : CLIENT_EXIT_FAILED;
}
