#include "client/commands/pieces.h"

#include "client/connection/reply.h"
#include "client/connection/request.h"
#include "client/connection/upload.h"
#include "client/display/summary.h"
#include "client/display/text.h"

#include <string.h>

enum { MOST_NAME_BYTES = 200 };

/* So that a list of datasets tells it from a whole table, also after the client was killed. */
static const char *unfinished_name(const char *path, bc_arena *arena) {
    BC_SCRATCH_BUFFER(file_name);
    client_put_safe(&file_name, basename(path));
    char *name = bc_arena_printf(arena, "unfinished, up to %.*s", MOST_NAME_BYTES,
                                 file_name.bytes ? file_name.bytes : "");
    if (name) {
        bc_mend_text(name);
    }
    return name;
}

static bc_status show_warnings(client_session *session, const char *path, const json_t *dataset,
                               bc_error *error) {
    if (json_array_size(json_object_get(dataset, "warnings")) == 0) {
        return BC_OK;
    }
    BC_SCRATCH_BUFFER(text);
    client_put_paragraph(&text, 0, "In %s:", path);
    client_put_warnings(&text, dataset, session->arguments.command);
    client_progress_clear(&session->progress);
    return client_print(&text, stderr, error);
}

/* Its rows stay with its extension, so a failure here loses nothing. */
static void drop(client_session *session, const json_t *dataset) {
    const char *path = client_path(session, "datasets", client_text_at(dataset, "id"), "");
    client_request request = {.method = "DELETE", .path = path, .uninterruptible = true};
    bc_error unseen;
    if (client_send(session, &request, NULL, &unseen) != BC_OK) {
        client_forget_failure(session);
    }
}

static void note_progress(client_session *session, const char *path, const json_t *stored) {
    BC_SCRATCH_BUFFER(text);
    bc_buffer_printf(&text, "  File:    ");
    client_put_safe(&text, path);
    bc_buffer_printf(&text, "\n");
    if (stored && client_keeps_things(&session->arguments)) {
        bc_buffer_printf(&text, "  Go on:   give this file and those after it, with --extends ");
        client_put_safe(&text, client_text_at(stored, "id"));
        bc_buffer_printf(&text, "\n");
    }
    session->progress_made =
        text.failed ? NULL : bc_arena_printf(&session->arena, "%s", text.bytes);
}

bc_status client_upload_pieces(client_session *session, json_t **dataset, bc_error *error) {
    const client_arguments *arguments = &session->arguments;
    json_auto_t *stored = NULL;
    for (size_t i = 0; i < arguments->operand_count; i++) {
        const char *path = arguments->operands[i];
        bool last = i + 1 == arguments->operand_count;
        client_piece piece = {.path = path,
                              .name = last ? NULL : unfinished_name(path, &session->arena),
                              .extends = stored ? client_text_at(stored, "id") : NULL};
        json_t *longer = NULL;
        bc_status status = client_upload(session, piece, &longer, error);
        if (status != BC_OK) {
            if (arguments->operand_count > 1) {
                note_progress(session, path, stored);
            }
            return status;
        }
        if (stored) {
            drop(session, stored);
        }
        json_decref(stored);
        stored = longer;
        BC_TRY(last ? BC_OK : show_warnings(session, path, stored, error));
    }
    *dataset = json_incref(stored);
    return BC_OK;
}
