#include "client/connection/local_daemon.h"

#include "client/connection/interrupt.h"
#include "client/connection/random_text.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STOP_SECONDS = 10, LIFELINE_FD = 3 };

/* The options that the daemon takes under the same name. */
static const char *const limits[] = {"threads", "max-memory", "max-upload"};

static bc_status fail_system(bc_error *error, const char *what, const char *name) {
    return BC_FAIL(error, BC_ERR_IO, "Cannot %s %s: %s.", what, name, strerror(errno));
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place) {
    (void)facts, (void)kind, (void)place;
    remove(path);
    return 0;
}

static void remove_folder(const char *folder) {
    nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

/* The bcored beside this program, or else the one on PATH. */
static const char *find_program(bc_arena *arena) {
    char own[PATH_MAX] = "";
    const char *slash = readlink("/proc/self/exe", own, sizeof own - 1) > 0 ? strrchr(own, '/') : 0;
    const char *beside = slash ? bc_arena_printf(arena, "%.*s/bcored", (int)(slash - own), own) : 0;
    return beside && access(beside, X_OK) == 0 ? beside : "bcored";
}

static bc_status write_token(client_local_daemon *daemon, const char *path, bc_arena *arena,
                             bc_error *error) {
    BC_TRY(client_random_text(arena, &daemon->token, error));
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    bool written = file >= 0 && dprintf(file, "%s\n", daemon->token) > 0;
    return file >= 0 && close(file) == 0 && written ? BC_OK : fail_system(error, "write", path);
}

/* Settings meant for a shared daemon, such as TLS or NATS, must not reach this one. */
static void forget_settings(void) {
    for (size_t i = 0; environ[i];) {
        char name[128];
        snprintf(name, sizeof name, "%.*s", (int)strcspn(environ[i], "="), environ[i]);
        bool is_limit =
            strcmp(name, "BCORED_THREADS") == 0 || strncmp(name, "BCORED_MAX_", 11) == 0;
        const char *entry = environ[i];
        if (strncmp(name, "BCORED_", 7) == 0 && !is_limit) {
            unsetenv(name);
        }
        i += environ[i] == entry;
    }
}

static _Noreturn void become_daemon(const char *const *command) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    close(LIFELINE_FD);
    forget_settings();
    execvp(command[0], (char *const *)command);
    fprintf(stderr, "Cannot run bcored: %s. It must be beside bcore-client, or on PATH.\n",
            strerror(errno));
    _exit(127);
}

static _Noreturn void become_keeper(const char *const *command, const char *folder, int lifeline,
                                    int announcement, int log) {
    setsid();
    prctl(PR_SET_NAME, "bcore-keeper");
    dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
    dup2(announcement, STDOUT_FILENO);
    dup2(log, STDERR_FILENO);
    dup2(lifeline, LIFELINE_FD);
    closefrom(LIFELINE_FD + 1);
    pid_t daemon = fork();
    if (daemon == 0) {
        become_daemon(command);
    }
    close(STDOUT_FILENO);
    char nothing;
    int ending = 0;
    if (read(LIFELINE_FD, &nothing, 1) <= 0 && daemon > 0) { /* it ends, or a signal comes */
        kill(daemon, SIGTERM);
        for (int waited = 0; waitpid(daemon, &ending, WNOHANG) == 0; waited++) {
            if (waited == 500 * STOP_SECONDS) {
                kill(daemon, SIGKILL);
            }
            usleep(2000);
        }
    }
    remove_folder(folder);
    _exit(WEXITSTATUS(ending));
}

static bc_status read_address(client_local_daemon *daemon, int announcement, bc_arena *arena,
                              bc_error *error) {
    static const char lead[] = "listening on ";
    char line[256] = "";
    for (size_t size = 0; size + 1 < sizeof line && !strchr(line, '\n'); size++) {
        if (client_interrupted() || read(announcement, line + size, 1) != 1) {
            break;
        }
    }
    if (client_interrupted()) {
        return CLIENT_FAIL_INTERRUPTED(error);
    }
    if (strncmp(line, lead, strlen(lead)) != 0) {
        return BC_FAIL(error, BC_ERR_IO, "The private daemon did not start. %s",
                       client_local_last_words(daemon, arena));
    }
    const char *url = line + strlen(lead);
    daemon->url = bc_arena_printf(arena, "%.*s", (int)strcspn(url, " \n"), url);
    return bc_arena_status(arena, error);
}

static bc_status launch(client_local_daemon *daemon, const char *const *command, bc_arena *arena,
                        bc_error *error) {
    const char *log_path = bc_arena_printf(arena, "%s/log", daemon->folder);
    BC_TRY(bc_arena_status(arena, error));
    int lifeline[2] = {-1, -1}, announcement[2] = {-1, -1};
    int log = open(log_path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    bool ready = log >= 0 && pipe2(lifeline, O_CLOEXEC) == 0 && pipe2(announcement, O_CLOEXEC) == 0;
    pid_t keeper = ready ? fork() : -1;
    if (keeper == 0) {
        become_keeper(command, daemon->folder, lifeline[0], announcement[1], log);
    }
    bc_status status = keeper < 0 ? fail_system(error, "start", "the private daemon") : BC_OK;
    daemon->keeper = keeper < 0 ? 0 : keeper;
    daemon->lifeline = lifeline[1];
    close(log);
    close(lifeline[0]);
    close(announcement[1]);
    if (status == BC_OK) {
        status = read_address(daemon, announcement[0], arena, error);
    }
    close(announcement[0]);
    return status;
}

bc_status client_local_start(client_local_daemon *daemon, const client_arguments *arguments,
                             bc_arena *arena, bc_error *error) {
    const char *parent = getenv("TMPDIR");
    parent = parent && *parent ? parent : "/tmp";
    char *folder = bc_arena_printf(arena, "%s/bcore-XXXXXX", parent);
    BC_TRY(bc_arena_status(arena, error));
    if (!mkdtemp(folder)) {
        return fail_system(error, "make a folder in", parent);
    }
    daemon->folder = folder;

    const char *kept = client_value(arguments, "data-dir");
    const char *token_path = bc_arena_printf(arena, "%s/token", folder);
    BC_TRY(bc_arena_status(arena, error));
    const char *data = kept ? kept : bc_arena_printf(arena, "%s/data", folder);
    const char *command[8 + 2 * BC_COUNT(limits)] = {
        find_program(arena), "--listen",   "127.0.0.1:0", "--token-file",
        token_path,          "--data-dir", data};
    for (size_t i = 0, count = 7; i < BC_COUNT(limits); i++) {
        if (client_value(arguments, limits[i])) {
            command[count++] = bc_arena_printf(arena, "--%s", limits[i]);
            command[count++] = client_value(arguments, limits[i]);
        }
    }
    BC_TRY(write_token(daemon, token_path, arena, error));
    return launch(daemon, command, arena, error);
}

const char *client_local_last_words(const client_local_daemon *daemon, bc_arena *arena) {
    const char *path = bc_arena_printf(arena, "%s/log", daemon->folder);
    FILE *log = path ? fopen(path, "re") : NULL;
    char line[1024], last[sizeof line] = "";
    while (log && fgets(line, sizeof line, log)) {
        snprintf(last, sizeof last, "%.*s", (int)strcspn(line, "\n"), line);
    }
    if (log) {
        fclose(log);
    }
    const char *words = bc_arena_printf(arena, "%s", last);
    return words ? words : "";
}

int client_local_stop(client_local_daemon *daemon) {
    int ending = 0;
    if (daemon->keeper) {
        close(daemon->lifeline);
        while (waitpid(daemon->keeper, &ending, 0) < 0 && errno == EINTR) {
        }
    }
    if (daemon->folder) {
        remove_folder(daemon->folder);
    }
    *daemon = (client_local_daemon){0};
    return WEXITSTATUS(ending);
}
