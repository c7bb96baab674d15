#include "client/commands/deliver.h"

#include "client/commands/output_file.h"
#include "client/connection/reply.h"
#include "client/connection/request.h"
#include "client/display/summary.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* What -o writes. */
static const char *table_of(const char *type) {
    static const char *const tables[][2] = {{"coreset", "coreset.csv"},
                                            {"posterior", "draws.csv"},
                                            {"dpmm", "labels.csv"},
                                            {"loo", "pointwise.csv"},
                                            {"predict", "predictions.csv"}};
    for (size_t i = 0; i < BC_COUNT(tables); i++) {
        if (strcmp(type, tables[i][0]) == 0) {
            return tables[i][1];
        }
    }
    return NULL;
}

static bc_status check_folder(const client_arguments *arguments, const char *folder,
                              bc_error *error) {
    BC_SCRATCH(scratch);
    const char *table = table_of(arguments->command->name);
    const char *inside = bc_arena_printf(&scratch, "%s/%s", folder, table ? table : "result.json");
    BC_TRY(bc_arena_status(&scratch, error));
    bool made = mkdir(folder, 0777) == 0;
    if (!made && errno != EEXIST) {
        return CLIENT_FAIL_USAGE(error, "Cannot make the folder %s: %s.", folder, strerror(errno));
    }
    bc_status status = client_output_check(arguments, inside, error);
    if (made) {
        rmdir(folder);
    }
    return status;
}

bc_status client_check_outputs(const client_arguments *arguments, bc_error *error) {
    const char *output = client_value(arguments, "output"), *save = client_value(arguments, "save");
    const char *report = client_value(arguments, "report");
    if (output && strcmp(output, "-") == 0 && client_value(arguments, "json")) {
        return CLIENT_FAIL_USAGE(error,
                                 "-o - and --json both want standard output. Leave one out.");
    }
    if (report && (strcmp(report, "-") == 0 || (output && client_same_file(output, report)))) {
        return CLIENT_FAIL_USAGE(error, "--report needs a file of its own.");
    }
    BC_TRY(output ? client_output_check(arguments, output, error) : BC_OK);
    BC_TRY(report ? client_output_check(arguments, report, error) : BC_OK);
    return save ? check_folder(arguments, save, error) : BC_OK;
}

bool client_writes_files(const client_arguments *arguments) {
    return client_value(arguments, "output") || client_value(arguments, "report") ||
           client_value(arguments, "save");
}

static bc_status show_on_terminal(client_session *session, client_request *request, FILE *terminal,
                                  bc_error *error) {
    char *bytes = NULL;
    size_t size = 0;
    request->sink = open_memstream(&bytes, &size);
    if (!request->sink) {
        return BC_FAIL_MEMORY(error);
    }
    bc_status status = client_send(session, request, NULL, error);
    BC_SCRATCH_BUFFER(safe);
    safe.failed = fclose(request->sink) != 0;
    client_put_safe_lines(&safe, bytes ? bytes : "");
    free(bytes);
    return status == BC_OK ? client_print(&safe, terminal, error) : status;
}

bc_status client_download(client_session *session, const char *job, const char *name,
                          const char *path, bc_error *error) {
    const char *rest = bc_arena_printf(&session->arena, "/files/%s%s", client_escape(session, name),
                                       client_value(&session->arguments, "raw") ? "?raw=true" : "");
    BC_TRY(bc_arena_status(&session->arena, error));
    BC_TRY(client_connect(session, error));
    client_request request = {.path = client_path(session, "jobs", job, rest)};
    client_output output;
    BC_TRY(client_output_open(&session->arguments, path, &session->arena, &output, error));
    client_progress_clear(&session->progress);
    request.sink = output.stream;
    bc_status status = isatty(fileno(output.stream))
                           ? show_on_terminal(session, &request, output.stream, error)
                           : client_send(session, &request, NULL, error);
    return client_output_close(&output, status, error);
}

static bc_status save_result(client_session *session, const json_t *result, const char *path,
                             bc_error *error) {
    client_output output;
    BC_TRY(client_output_open(&session->arguments, path, &session->arena, &output, error));
    bool written =
        json_dumpf(result, output.stream, JSON_INDENT(2)) == 0 && fputc('\n', output.stream) != EOF;
    bc_status status = written ? BC_OK : BC_FAIL(error, BC_ERR_IO, "%s", strerror(errno));
    return client_output_close(&output, status, error);
}

bc_status client_save_all(client_session *session, const json_t *result, const char *folder,
                          bc_error *error) {
    if (mkdir(folder, 0777) != 0 && errno != EEXIST) {
        return BC_FAIL(error, BC_ERR_IO, "Cannot make the folder %s: %s.", folder, strerror(errno));
    }
    const json_t *files = json_object_get(result, "files");
    size_t count = json_array_size(files);
    for (size_t i = 0; i <= count; i++) {
        const char *name = i < count ? client_text_of(json_array_get(files, i)) : "result.json";
        if (name[0] == '.' || strchr(name, '/')) {
            return BC_FAIL(error, BC_ERR_IO, "The daemon lists a file \"%s\", outside %s.", name,
                           folder);
        }
        const char *path = bc_arena_printf(&session->arena, "%s/%s", folder, name);
        BC_TRY(bc_arena_status(&session->arena, error));
        BC_TRY(i < count
                   ? client_download(session, client_text_at(result, "job"), name, path, error)
                   : save_result(session, result, path, error));
    }
    return BC_OK;
}

static void note(bc_buffer *notes, const char *words, const char *path) {
    bc_buffer_printf(notes, "%s ", words);
    client_put_safe(notes, path);
    bc_buffer_printf(notes, "\n");
}

/* `notes` gets a line for each thing written. */
static bc_status write_files(client_session *session, const json_t *job, const json_t *result,
                             bc_buffer *notes, bc_error *error) {
    const client_arguments *arguments = &session->arguments;
    const char *output = client_value(arguments, "output"), *save = client_value(arguments, "save");
    const char *report = client_value(arguments, "report"), *id = client_text_at(job, "id");
    const char *type = client_text_at(job, "type"), *table = table_of(type);
    if (output && table) {
        BC_TRY(client_download(session, id, table, output, error));
        note(notes, "Wrote", strcmp(output, "-") == 0 ? table : output);
    }
    if (save) {
        BC_TRY(client_save_all(session, result, save, error));
        note(notes, "Wrote the job's files in", save);
    }
    if (report) {
        BC_TRY(client_download(session, id, "report.html", report, error));
        note(notes, "Wrote the report, for a web browser:", report);
    }
    if (output && !table) {
        return CLIENT_FAIL_USAGE(error, "A %s job has no table for -o to write.", type);
    }
    if (table && !client_writes_files(arguments) && !client_keeps_things(arguments)) {
        note(notes, "Nothing was kept. -o FILE would write", table);
    }
    return BC_OK;
}

bc_status client_deliver(client_session *session, const json_t *job, const json_t *result,
                         bc_buffer *summary, bc_error *error) {
    const client_arguments *arguments = &session->arguments;
    client_put_result(summary, job, result, client_value(arguments, "full"));
    if (client_keeps_things(arguments)) {
        client_put_job_ids(summary, job, result);
    }
    /* The files come first, so that a closed pipe cannot lose them. */
    BC_SCRATCH_BUFFER(notes);
    bc_status written = write_files(session, job, result, &notes, error);
    if (notes.bytes) {
        bc_buffer_printf(summary, "\n%s", notes.bytes);
    }
    bc_error unseen;
    bc_status shown = client_answer(session, result, summary, written == BC_OK ? error : &unseen);
    session->exit_status = written == BC_OK ? 0 : CLIENT_EXIT_FAILED;
    return written == BC_OK ? shown : written;
}
