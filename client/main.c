#include "api/version.h"
#include "client/command_line/help.h"
#include "client/commands/deliver.h"
#include "client/connection/interrupt.h"
#include "client/display/failure.h"
#include "client/display/text.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/* Were a standard stream closed, the next file opened would take its place. */
static void reserve_standard_streams(void) {
    int file = 0;
    while ((file = open("/dev/null", O_RDONLY)) >= 0 && file <= STDERR_FILENO) {
    }
    close(file);
}

/* What the man page's build and the shell's completion ask for. */
static bool put_for_tools(int argc, char **argv, bc_buffer *text) {
    if (argc == 2 && strcmp(argv[1], "--help=all") == 0) {
        client_put_manual(text);
        return true;
    }
    if (argc >= 2 && strcmp(argv[1], "--complete") == 0) {
        client_put_completions(text, (size_t)argc - 2, argv + 2);
        return true;
    }
    return false;
}

static bc_status run(client_session *session, int argc, char **argv, bc_error *error) {
    BC_SCRATCH_BUFFER(text);
    if (put_for_tools(argc, argv, &text)) {
        return client_print(&text, stdout, error);
    }
    client_arguments *arguments = &session->arguments;
    BC_TRY(client_arguments_parse(argc, argv, &session->arena, arguments, error));
    if (client_value(arguments, "version")) {
        bc_buffer_printf(&text, "bcore-client %s\n", BCORE_VERSION);
        return client_print(&text, stdout, error);
    }
    bool asked = client_value(arguments, "help");
    if (asked || !arguments->command) {
        client_put_help(&text, arguments->command);
        session->exit_status = asked ? 0 : CLIENT_EXIT_REFUSED;
        return client_print(&text, asked ? stdout : stderr, error);
    }
    BC_TRY(client_check_daemon_options(arguments, error));
    BC_TRY(client_check_outputs(arguments, error));
    client_progress_init(&session->progress, client_value(arguments, "quiet"));
    client_interrupt_init();
    return arguments->command->run(session, error);
}

int main(int argc, char **argv) {
    reserve_standard_streams();
    client_text_init();
    client_session session = {0};
    bc_error error;
    int exit_status = run(&session, argc, argv, &error) == BC_OK
                          ? session.exit_status
                          : client_report_failure(&session, &error);
    client_progress_clear(&session.progress);
    client_session_free(&session);
    client_interrupt_finish();
    return exit_status;
}
