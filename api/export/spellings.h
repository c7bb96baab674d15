/* How each tool writes the functions of the model language. */
#pragma once

#include "api/export/translate.h"

/* A pattern with $1, $2 and $3 for the arguments, which needs no brackets around it. NULL if the
 * tool has no such function, or only under the same name. */
const char *api_spelling(api_dialect dialect, const bc_function *function);
/* Whether Stan has it, under the same name and with the same values. */
bool api_stan_has(const bc_function *function);
/* In the model language. NULL only for operations that every tool has. */
const char *api_definition(const bc_function *function);
