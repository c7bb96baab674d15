#include "client/command_line/help.h"

#include "client/display/text.h"

#include <string.h>

enum { HELP_COLUMN = 26 };

static void put_option(bc_buffer *out, const client_option *option) {
    size_t start = out->size;
    bc_buffer_printf(out, "  ");
    if (option->letter) {
        bc_buffer_printf(out, "-%c, ", option->letter);
    }
    bc_buffer_printf(out, "--%s", option->name);
    if (option->value) {
        bc_buffer_printf(out, " %s", option->value);
    }
    size_t used = out->size - start;
    if (used + 2 > HELP_COLUMN) {
        bc_buffer_printf(out, "\n");
        used = 0;
    }
    client_put_spaces(out, HELP_COLUMN - used);
    if (option->choices && strchr(option->choices, ',')) {
        client_put_paragraph(out, HELP_COLUMN, "%s One of: %s.", option->help, option->choices);
    } else if (option->kind == CLIENT_SETTING && option->target) {
        client_put_paragraph(out, HELP_COLUMN, "%s Or set %s.", option->help, option->target);
    } else {
        client_put_paragraph(out, HELP_COLUMN, "%s", option->help);
    }
}

static void put_group(bc_buffer *out, const client_group *group) {
    bc_buffer_printf(out, "\n%s:\n", group->title);
    for (size_t i = 0; i < group->count; i++) {
        put_option(out, &group->options[i]);
    }
}

static void put_examples(bc_buffer *out, const char *lead, const char *lines, size_t most) {
    for (; *lines && most > 0; most--) {
        size_t length = strcspn(lines, "\n");
        bc_buffer_printf(out, "%sbcore-client %.*s\n", lead, (int)length, lines);
        lines += length + (lines[length] == '\n');
    }
}

static void put_introduction(bc_buffer *out) {
    bc_buffer_printf(out, "Usage: bcore-client [OPTION...] COMMAND [ARGUMENT...]\n\n");
    client_put_paragraph(out, 0,
                         "Compresses a table to a few weighted rows with the same posterior, "
                         "samples posteriors and finds clusters. The daemon bcored does the work: "
                         "--local starts one for you. `bcore-client COMMAND --help` lists a "
                         "command's options.");
}

static void put_exit_status(bc_buffer *out, const char *heading) {
    bc_buffer_printf(out, "\n%s\n", heading);
    client_put_paragraph(out, 0,
                         "0 done, 1 the job failed, 2 wrong usage or refused input, 3 no daemon. "
                         "Ctrl-C cancels the job that the command started.");
}

void client_put_help(bc_buffer *out, const client_command *command) {
    if (command) {
        bc_buffer_printf(out, "Usage: bcore-client %s %s%s[OPTION...]\n\n", command->name,
                         command->operands, *command->operands ? " " : "");
        client_put_paragraph(out, 0, "%s", command->description);
        bc_buffer_printf(out, "\nExamples:\n");
        put_examples(out, "  ", command->examples, SIZE_MAX);
    } else {
        put_introduction(out);
        bc_buffer_printf(out, "\nExamples:\n");
        for (size_t i = 0; i < 3; i++) {
            put_examples(out, "  ", client_commands[i].examples, 1);
        }
        bc_buffer_printf(out, "\nCommands:\n");
        for (size_t i = 0; i < client_command_count; i++) {
            bc_buffer_printf(out, "  %-9s %-*s %s\n", client_commands[i].name, HELP_COLUMN - 13,
                             client_commands[i].operands, client_commands[i].summary);
        }
    }
    for (client_walk walk = {.command = command}; client_walk_next(&walk);) {
        if (walk.option == walk.group->options) {
            put_group(out, walk.group);
        }
    }
    put_exit_status(out, "Exit status:");
}

/* The first command that takes this group, or NULL if all do. */
static const client_command *first_user(const client_group *group) {
    for (size_t i = 0; i < client_command_count; i++) {
        for (size_t g = 0; g < CLIENT_MAX_GROUPS; g++) {
            if (client_commands[i].groups[g] == group) {
                return &client_commands[i];
            }
        }
    }
    return NULL;
}

/* help2man reads *Title* as a section. */
void client_put_manual(bc_buffer *out) {
    put_introduction(out);
    bc_buffer_printf(out, "\nCommands:\n");
    for (size_t i = 0; i < client_command_count; i++) {
        const client_command *command = &client_commands[i];
        bc_buffer_printf(out, "\n  %s %s\n%*s", command->name, command->operands, HELP_COLUMN, "");
        client_put_paragraph(out, HELP_COLUMN, "%s", command->description);
        for (size_t g = 0; g < CLIENT_MAX_GROUPS && command->groups[g]; g++) {
            bool last = g + 1 == CLIENT_MAX_GROUPS || !command->groups[g + 1];
            bc_buffer_printf(out, "%*s%s\"%s\"%s\n", HELP_COLUMN, "",
                             g ? "" : "Its options: ", command->groups[g]->title, last ? "." : ",");
        }
    }
    bc_buffer_printf(out, "\n*Options*\n");
    put_group(out, &client_daemon_options);
    put_group(out, &client_general_options);
    for (size_t i = 0; i < client_command_count; i++) {
        for (client_walk walk = {.command = &client_commands[i]}; client_walk_next(&walk);) {
            if (walk.option == walk.group->options && first_user(walk.group) == walk.command) {
                put_group(out, walk.group);
            }
        }
    }
    put_exit_status(out, "*Exit status*");
    bc_buffer_printf(out, "\nExamples:\n");
    for (size_t i = 0; i < client_command_count; i++) {
        put_examples(out, "\n$ ", client_commands[i].examples, SIZE_MAX);
    }
}

/* The option that `word` names, if it takes a value. */
static const client_option *awaiting_value(const client_command *command, const char *word) {
    for (client_walk walk = {.command = command}; word[0] == '-' && client_walk_next(&walk);) {
        bool by_name = word[1] == '-' && strcmp(word + 2, walk.option->name) == 0;
        bool by_letter = word[1] && word[1] == walk.option->letter && !word[2];
        if ((by_name || by_letter) && walk.option->value) {
            return walk.option;
        }
    }
    return NULL;
}

static void offer(bc_buffer *out, const char *typed, const char *dashes, const char *name) {
    char word[64];
    snprintf(word, sizeof word, "%s%.*s", dashes, (int)strcspn(name, ","), name);
    if (strncmp(word, typed, strlen(typed)) == 0) {
        bc_buffer_printf(out, "%s\n", word);
    }
}

void client_put_completions(bc_buffer *out, size_t count, char *const *words) {
    const char *typed = count > 0 ? words[count - 1] : "";
    const client_command *command = NULL;
    const client_option *option = NULL;
    for (size_t i = 0; i + 1 < count; i++) {
        command = command || option ? command : client_command_named(words[i]);
        option = option ? NULL : awaiting_value(command, words[i]);
    }
    if (option) {
        for (const char *choice = option->choices; choice; choice = strchr(choice, ' ')) {
            choice += *choice == ' ';
            offer(out, typed, "", choice);
        }
    } else if (typed[0] == '-') {
        for (client_walk walk = {.command = command}; client_walk_next(&walk);) {
            offer(out, typed, "--", walk.option->name);
        }
    } else if (!command) {
        for (size_t i = 0; i < client_command_count; i++) {
            offer(out, typed, "", client_commands[i].name);
        }
    }
}
