#include "client/command_line/arguments.h"

#include "core/base/strings.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>

/* getopt_long gives an option's letter, or else this plus its place in the walk. */
enum { FIRST_CODE = 256, OPERAND_CODE = 1 };

static int code_of(const client_option *option, size_t place) {
    return option->letter ? option->letter : FIRST_CODE + (int)place;
}

static struct option *getopt_table(const client_command *command, bc_arena *arena) {
    size_t count = 0;
    for (client_walk walk = {.command = command}; client_walk_next(&walk);) {
        count++;
    }
    struct option *table = BC_NEW(arena, struct option, count + 1);
    size_t place = 0;
    for (client_walk walk = {.command = command}; table && client_walk_next(&walk); place++) {
        table[place] = (struct option){.name = walk.option->name,
                                       .has_arg = walk.option->value ? required_argument : 0,
                                       .val = code_of(walk.option, place)};
    }
    return table;
}

static bool find_code(int code, client_walk *walk) {
    for (size_t place = 0; client_walk_next(walk); place++) {
        if (code_of(walk->option, place) == code) {
            return true;
        }
    }
    return false;
}

static bc_strings option_names(const client_command *command, bc_arena *arena) {
    bc_strings names = {0};
    for (client_walk walk = {.command = command}; client_walk_next(&walk);) {
        bc_strings_add(&names, arena, "--%s", walk.option->name);
    }
    return names;
}

static bc_status refuse_option(const client_command *command, const char *word, bc_error *error) {
    BC_SCRATCH(scratch);
    const char *name = bc_arena_printf(&scratch, "%.*s", (int)strcspn(word, "="), word);
    bc_strings own = option_names(command, &scratch);
    BC_TRY(bc_arena_status(&scratch, error));
    if (bc_strings_find(&own, name) >= 0) {
        return CLIENT_FAIL_USAGE(error, "%s takes no value.", name);
    }
    for (size_t i = 0; i < client_command_count; i++) {
        bc_strings names = option_names(&client_commands[i], &scratch);
        if (bc_strings_find(&names, name) >= 0) {
            return command ? CLIENT_FAIL_USAGE(error, "%s is an option of %s, not of %s.", name,
                                               client_commands[i].name, command->name)
                           : CLIENT_FAIL_USAGE(error, "Put %s after the command.", name);
        }
    }
    return CLIENT_FAIL_USAGE(error, "There is no option %s. Did you mean %s? --help lists them.",
                             name, bc_nearest_name(name, own.items, own.count));
}

static bc_status refuse_command(const char *word, bc_error *error) {
    BC_SCRATCH(scratch);
    bc_strings names = {0};
    for (size_t i = 0; i < client_command_count; i++) {
        bc_strings_add(&names, &scratch, "%s", client_commands[i].name);
    }
    BC_TRY(bc_arena_status(&scratch, error));
    return CLIENT_FAIL_USAGE(error,
                             "There is no command \"%s\". Did you mean %s? --help lists them.",
                             word, bc_nearest_name(word, names.items, names.count));
}

static bc_status add_option(client_arguments *arguments, int code, const char *word,
                            bc_error *error) {
    if (code == ':') {
        return CLIENT_FAIL_USAGE(error, "%s needs a value.", word);
    }
    client_walk walk = {.command = arguments->command};
    if (!find_code(code, &walk)) {
        return refuse_option(arguments->command, word, error);
    }
    const char *value = walk.option->value ? optarg : "true";
    if (strncmp(value, "--", 2) == 0 && value[2] >= 'a' && !strchr(word, '=')) {
        return CLIENT_FAIL_USAGE(error, "%s needs a value before %s.", word, value);
    }
    arguments->given[arguments->given_count++] = (client_given){walk.group, walk.option, value};
    return BC_OK;
}

static bc_status add_operand(client_arguments *arguments, const char *word, bc_error *error) {
    const client_command *command = arguments->command;
    if (!command && strcmp(word, "help") == 0) {
        return add_option(arguments, 'h', word, error);
    }
    if (!command) {
        arguments->command = client_command_named(word);
        return arguments->command ? BC_OK : refuse_command(word, error);
    }
    if (arguments->operand_count == command->most_operands) {
        return CLIENT_FAIL_USAGE(
            error, "\"%s\" is one argument too many for %s.%s", word, command->name,
            arguments->given_count ? " Quote a value that has spaces, and join a list with commas."
                                   : "");
    }
    arguments->operands[arguments->operand_count++] = word;
    return BC_OK;
}

bc_status client_arguments_parse(int argc, char **argv, bc_arena *arena,
                                 client_arguments *arguments, bc_error *error) {
    size_t letters = 0; /* each may be an option, as in -qh */
    for (int i = 0; i < argc; i++) {
        letters += strlen(argv[i]);
    }
    *arguments = (client_arguments){.given = BC_NEW(arena, client_given, letters),
                                    .operands = BC_NEW(arena, const char *, (size_t)argc + 1)};
    optind = 0;
    for (;;) {
        const struct option *table = getopt_table(arguments->command, arena);
        BC_TRY(bc_arena_status(arena, error));
        const char *word = argv[optind ? optind : 1];
        int code = getopt_long(argc, argv, "-:ho:q", table, NULL);
        if (code == -1) {
            break;
        }
        BC_TRY(code == OPERAND_CODE ? add_operand(arguments, optarg, error)
                                    : add_option(arguments, code, word, error));
    }
    for (int i = optind; i < argc; i++) {
        BC_TRY(add_operand(arguments, argv[i], error));
    }
    const client_command *command = arguments->command;
    if (command && arguments->operand_count < command->least_operands &&
        !client_value(arguments, "help") && !client_value(arguments, "version")) {
        return CLIENT_FAIL_USAGE(error, "%s needs %s. `bcore-client %s --help` has examples.",
                                 command->name, command->operands, command->name);
    }
    return BC_OK;
}

const char *client_value(const client_arguments *arguments, const char *name) {
    for (size_t i = arguments->given_count; i-- > 0;) {
        if (strcmp(arguments->given[i].option->name, name) == 0) {
            return arguments->given[i].value;
        }
    }
    return NULL;
}

const char *client_setting(const client_arguments *arguments, const char *name) {
    const char *value = client_value(arguments, name);
    for (client_walk walk = {0}; !value && client_walk_next(&walk);) {
        if (walk.option->target && strcmp(walk.option->name, name) == 0) {
            value = getenv(walk.option->target);
            return value && *value ? value : NULL;
        }
    }
    return value;
}

const char *client_first_of(const client_arguments *arguments, const client_group *group) {
    for (size_t i = 0; i < arguments->given_count; i++) {
        if (arguments->given[i].group == group) {
            return arguments->given[i].option->name;
        }
    }
    return NULL;
}
