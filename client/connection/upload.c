#include "client/connection/upload.h"

#include "client/connection/interrupt.h"
#include "client/connection/request.h"
#include "client/display/text.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    client_progress *progress;
    int file, read_errno;
    int64_t size, sent;
} source;

static const struct {
    const char *name, *media_type;
} formats[] = {{"csv", "text/csv"}, {"json", "application/json"}, {"npy", "application/x-npy"}};

static bool ends_with(const char *text, size_t size, const char *ending) {
    size_t length = strlen(ending);
    return size >= length && strncasecmp(text + size - length, ending, length) == 0;
}

static bc_status content_type(client_session *session, const char *path, const char **header,
                              bc_error *error) {
    const char *format = client_value(&session->arguments, "format");
    const char *charset = client_value(&session->arguments, "charset");
    const char *type = format ? NULL : formats[0].media_type;
    size_t stem = strlen(path) - (ends_with(path, strlen(path), ".gz") ? 3 : 0);
    for (size_t i = 0; i < BC_COUNT(formats); i++) {
        const char *name = formats[i].name;
        if (format ? strcmp(format, name) == 0
                   : ends_with(path, stem, name) && ends_with(path, stem - strlen(name), ".")) {
            type = formats[i].media_type;
        }
    }
    if (!type) {
        return CLIENT_FAIL_USAGE(error, "--format takes csv, json or npy, not \"%s\".", format);
    }
    if (charset && strpbrk(charset, "\r\n;\" ")) {
        return CLIENT_FAIL_USAGE(error, "--charset takes a name such as windows-1252, not \"%s\".",
                                 charset);
    }
    *header = bc_arena_printf(&session->arena, "Content-Type: %s%s%s", type,
                              charset ? "; charset=" : "", charset ? charset : "");
    return bc_arena_status(&session->arena, error);
}

static size_t send_some(char *bytes, size_t one, size_t size, void *context) {
    source *self = context;
    ssize_t count = client_interrupted() ? -1 : read(self->file, bytes, one * size);
    if (count < 0) {
        self->read_errno = errno;
        return CURL_READFUNC_ABORT;
    }
    self->sent += count;
    client_progress_show(self->progress, "uploading",
                         self->size > 0 ? (double)self->sent / self->size : NAN,
                         client_bytes(self->sent).text);
    return (size_t)count;
}

/* How much is left to read, or -1 unless the input is a plain file. */
static int64_t size_left(int file) {
    struct stat facts;
    bool sized = fstat(file, &facts) == 0 && S_ISREG(facts.st_mode) && facts.st_size > 0;
    return sized ? facts.st_size - lseek(file, 0, SEEK_CUR) : -1;
}

/* The options that say how to read the file, and then the piece's name and base. */
static void put_target(client_session *session, client_piece piece, bc_buffer *target) {
    const client_arguments *arguments = &session->arguments;
    bc_buffer_printf(target, "/v1/datasets");
    client_add_query_options(session, target, (const char *[]){"name", "extends", NULL});
    const char *name = piece.name ? piece.name : client_value(arguments, "name");
    const char *base = piece.extends ? piece.extends : client_value(arguments, "extends");
    BC_SCRATCH_BUFFER(file_name);
    if (!name && strcmp(piece.path, "-") != 0) {
        client_put_safe(&file_name, basename(piece.path));
        name = file_name.bytes;
    }
    if (name) {
        client_add_query(session, target, "name", name);
    }
    if (base) {
        client_add_query(session, target, "extends", base);
    }
}

static bc_status stream(client_session *session, client_piece piece, source *self, json_t **dataset,
                        bc_error *error) {
    self->size = size_left(self->file);
    client_request request = {.read = send_some, .source = self, .size = self->size};
    BC_TRY(content_type(session, piece.path, &request.header, error));
    /* A pipe may be silent at first for longer than the daemon lets a connection idle. */
    poll(&(struct pollfd){.fd = self->file, .events = POLLIN}, 1, -1);
    BC_SCRATCH_BUFFER(target);
    put_target(session, piece, &target);
    BC_TRY(bc_buffer_status(&target, error));
    request.path = target.bytes;
    return client_send(session, &request, dataset, error);
}

bc_status client_upload(client_session *session, client_piece piece, json_t **dataset,
                        bc_error *error) {
    const char *path = piece.path;
    bool piped = strcmp(path, "-") == 0;
    source self = {.progress = &session->progress,
                   .file = piped ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC)};
    self.read_errno = self.file < 0 ? errno : 0;
    bc_status status = self.file < 0 ? BC_ERR_IO : stream(session, piece, &self, dataset, error);
    if (!piped && self.file >= 0) {
        close(self.file);
    }
    if (status == BC_OK || (self.file >= 0 && !self.read_errno)) {
        return status;
    }
    client_forget_failure(session);
    return client_interrupted()
               ? CLIENT_FAIL_INTERRUPTED(error)
               : CLIENT_FAIL_USAGE(error, "Cannot read %s: %s.", path, strerror(self.read_errno));
}

bool client_is_dataset_id(const char *text) {
    return strncmp(text, "ds_", 3) == 0 && !strpbrk(text, "./");
}

bc_status client_open_table(client_session *session, const char *operand, json_t **dataset,
                            bc_error *error) {
    if (!client_is_dataset_id(operand) || access(operand, F_OK) == 0) {
        return client_upload(session, (client_piece){.path = operand}, dataset, error);
    }
    const char *unused = client_first_of(&session->arguments, &client_upload_options);
    if (unused) {
        return CLIENT_FAIL_USAGE(error, "--%s is for a file, and dataset %s has been read already.",
                                 unused, operand);
    }
    BC_TRY(client_need_store(session, error));
    client_request request = {.path = client_path(session, "datasets", operand, "")};
    return client_send(session, &request, dataset, error);
}
