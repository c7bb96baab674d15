/* Calls that the language does not have, and what to write in their place. */
#pragma once

#include "core/model/expression/syntax.h"

/* Refuses a call or operator unless users have that function, with that many arguments. */
bc_status bc_check_call(const bc_syntax *call, bc_error *error);
