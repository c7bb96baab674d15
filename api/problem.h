/* Errors as RFC 9457 problem documents. */
#pragma once

#include "api/json.h"

/* With its code, a problem's `type`: a URI reference into the daemon's own reference. */
#define API_PROBLEM_TYPE_PREFIX "/reference#Problem/"

int api_problem_status(bc_status status);
/* The stable name, such as "unknown_column". */
const char *api_problem_code(bc_status status);
json_t *api_problem(const bc_error *error);
