/* The options and commands. Parsing, help, completion and requests all read these tables. */
#pragma once

#include "core/base/arena.h"

typedef enum {
    CLIENT_SETTING, /* read by the client itself; `target` is its environment twin, if any */
    CLIENT_QUERY,   /* the query parameter `target` */
    /* The rest set the spec's field at the JSON pointer `target`. */
    CLIENT_TEXT,
    CLIENT_NUMBER,
    CLIENT_INTEGER,
    CLIENT_TRUE,
    CLIENT_FALSE,
    CLIENT_NAMES,   /* a,b,c; a repeated option adds to the list */
    CLIENT_NUMBERS, /* 1,2,3, or one number */
    CLIENT_PRIOR,   /* NAME=TEXT sets one member */
    CLIENT_MEMBER,  /* the same, where it is the text that may hold "=" */
    CLIENT_LEVELS,  /* NAME=a,b,c sets one member */
    CLIENT_DOCUMENT /* a JSON file, which the other options then change */
} client_option_kind;

typedef struct {
    const char *name;
    const char *value; /* its name in the help, or NULL for a flag */
    const char *target, *help;
    const char *choices; /* "a, b", for help and completion. The daemon checks the value. */
    client_option_kind kind;
    char letter;
} client_option;

typedef struct {
    const char *title;
    const client_option *options;
    size_t count;
} client_group;

/* Every command takes these two, before or after its name. */
extern const client_group client_daemon_options, client_general_options;
extern const client_group client_upload_options, client_model_options, client_coreset_options,
    client_source_options, client_sampler_options, client_dpmm_options, client_predict_options,
    client_seed_options, client_result_options, client_file_options, client_submit_options,
    client_wait_options, client_state_options, client_page_options, client_fit_options,
    client_effects_options, client_by_options, client_interval_options, client_derived_options;

enum { CLIENT_MAX_GROUPS = 14, CLIENT_MAX_OPERANDS = 32 };

typedef struct client_session client_session;

typedef struct {
    const char *name, *operands;
    size_t least_operands, most_operands;
    bc_status (*run)(client_session *session, bc_error *error);
    const char *summary, *description;
    const char *examples; /* one a line, without the program's name */
    const client_group *groups[CLIENT_MAX_GROUPS];
} client_command;

extern const client_command client_commands[];
extern const size_t client_command_count;

const client_command *client_command_named(const char *name);

/* Walks the options that a command takes, or those before any command if it is NULL:
 * `for (client_walk walk = {command}; client_walk_next(&walk);)`. */
typedef struct {
    const client_command *command;
    const client_group *group;
    const client_option *option;
    size_t next_group;
} client_walk;

bool client_walk_next(client_walk *walk);
