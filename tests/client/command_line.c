#include "tests/client/command_line.h"

bc_status parse_words(const char *const *words, bc_arena *arena, client_arguments *arguments,
                      bc_error *error) {
    int count = 0;
    while (words[count]) {
        count++;
    }
    return client_arguments_parse(count, (char **)words, arena, arguments, error);
}

client_arguments parsed_words(const char *const *words, bc_arena *arena) {
    client_arguments arguments;
    bc_error error;
    assert_ok(parse_words(words, arena, &arguments, &error), error);
    return arguments;
}
