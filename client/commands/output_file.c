#include "client/commands/output_file.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool same_inode(const char *a, const char *b) {
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

typedef struct {
    char text[PATH_MAX];
} path_text;

static path_text folder_of(const char *path) {
    path_text copy, folder;
    snprintf(copy.text, sizeof copy.text, "%s", path);
    snprintf(folder.text, sizeof folder.text, "%s", dirname(copy.text));
    return folder;
}

static const char *name_of(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool client_same_file(const char *a, const char *b) {
    return same_inode(a, b) || (strcmp(name_of(a), name_of(b)) == 0 &&
                                same_inode(folder_of(a).text, folder_of(b).text));
}

static bool is_input(const client_arguments *arguments, const char *path) {
    const char *inputs[] = {arguments->operands[0], client_value(arguments, "model"),
                            client_setting(arguments, "token-file"),
                            client_setting(arguments, "ca-cert")};
    for (size_t i = 0; i < BC_COUNT(inputs); i++) {
        if (inputs[i] && same_inode(strcmp(inputs[i], "-") == 0 ? "/dev/stdin" : inputs[i], path)) {
            return true;
        }
    }
    return false;
}

bc_status client_output_check(const client_arguments *arguments, const char *path,
                              bc_error *error) {
    if (strcmp(path, "-") == 0) {
        return BC_OK;
    }
    struct stat facts;
    bool exists = stat(path, &facts) == 0;
    int cause = exists || errno == ENOENT ? 0 : errno;
    if (!*name_of(path) || (exists && S_ISDIR(facts.st_mode))) {
        return CLIENT_FAIL_USAGE(error, "\"%s\" is not a file's name. For a folder, use --save.",
                                 path);
    }
    bool replaced = !exists || S_ISREG(facts.st_mode);
    if (replaced && is_input(arguments, path)) {
        return CLIENT_FAIL_USAGE(error, "%s is an input of this command. Write to another name.",
                                 path);
    }
    if (cause || (exists && access(path, W_OK) != 0) ||
        (replaced && access(folder_of(path).text, W_OK | X_OK) != 0)) {
        return CLIENT_FAIL_USAGE(error, "Cannot write %s: %s.", path,
                                 strerror(cause ? cause : errno));
    }
    return BC_OK;
}

static bc_status fail_write(const char *path, bc_error *error) {
    return BC_FAIL(error, BC_ERR_IO, "Cannot write %s: %s.", path, strerror(errno));
}

static FILE *open_draft(char *draft, const struct stat *replaced) {
    mode_t mask = umask(0);
    umask(mask);
    int file = mkstemp(draft);
    if (file < 0) {
        return NULL;
    }
    fchmod(file, replaced ? replaced->st_mode & 0777 : 0666 & ~mask);
    FILE *stream = fdopen(file, "w");
    if (!stream) {
        close(file);
        unlink(draft);
    }
    return stream;
}

bc_status client_output_open(const client_arguments *arguments, const char *path, bc_arena *arena,
                             client_output *output, bc_error *error) {
    BC_TRY(client_output_check(arguments, path, error));
    *output = (client_output){.path = path};
    struct stat facts;
    bool exists = stat(path, &facts) == 0;
    if (strcmp(path, "-") == 0 || same_inode(path, "/dev/stdout")) {
        output->stream = stdout;
    } else if (exists && !S_ISREG(facts.st_mode)) {
        output->stream = fopen(path, "we");
    } else {
        char target[PATH_MAX]; /* so that a symbolic link stays one */
        output->path = bc_arena_printf(arena, "%s", realpath(path, target) ? target : path);
        BC_TRY(bc_arena_status(arena, error));
        output->draft = bc_arena_printf(arena, "%s/.bcore-XXXXXX", folder_of(output->path).text);
        BC_TRY(bc_arena_status(arena, error));
        output->stream = open_draft(output->draft, exists ? &facts : NULL);
    }
    return output->stream ? BC_OK : fail_write(path, error);
}

bc_status client_output_close(client_output *output, bc_status status, bc_error *error) {
    if (status != BC_OK && ferror(output->stream)) {
        status = BC_FAIL(error, BC_ERR_IO, "Cannot write %s: %s.", output->path, error->detail);
    }
    bool written = fflush(output->stream) == 0 &&
                   !(status == BC_OK && output->draft && fsync(fileno(output->stream)) != 0);
    written = (output->stream == stdout || fclose(output->stream) == 0) && written;
    if (status == BC_OK &&
        (!written || (output->draft && rename(output->draft, output->path) != 0))) {
        status = fail_write(output->path, error);
    }
    if (status != BC_OK && output->draft) {
        unlink(output->draft);
    }
    return status;
}
