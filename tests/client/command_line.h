/* A command line for a test: `PARSED(&arena, "coreset", "a.csv")`. */
#pragma once

#include "client/command_line/arguments.h"
#include "tests/support/check.h"

/* `words` starts with the program's name and ends with NULL. */
bc_status parse_words(const char *const *words, bc_arena *arena, client_arguments *arguments,
                      bc_error *error);
client_arguments parsed_words(const char *const *words, bc_arena *arena);

#define WORDS(...) ((const char *const[]){"bcore-client", __VA_ARGS__, NULL})
#define PARSED(arena, ...) parsed_words(WORDS(__VA_ARGS__), arena)
