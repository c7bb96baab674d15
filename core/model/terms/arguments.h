/* The arguments of a kind of term, matched and read as in R. */
#pragma once

#include "core/model/terms/kind.h"

/* `call` is of a kind. */
bc_status bc_match_arguments(const bc_syntax *call, bc_transform *term, bc_error *error);
/* The argument with this keyword, or NULL. */
bc_syntax *bc_argument_named(const bc_transform *term, const char *keyword);

/* Each leaves its result as it was if the argument is absent. */

/* A number, Inf, a:b, seq(from, to, by), or c() of those. */
bc_status bc_numbers_argument(const bc_transform *term, size_t position, bc_arena *arena,
                              bc_numbers *numbers, bc_error *error);
bc_status bc_number_argument(const bc_transform *term, size_t position, double *number,
                             bc_error *error);
bc_status bc_count_argument(const bc_transform *term, size_t position, size_t least, size_t most,
                            size_t *count, bc_error *error);
bc_status bc_flag_argument(const bc_transform *term, size_t position, bool *flag, bc_error *error);

/* 1 for TRUE or T, 0 for FALSE or F, and -1 for anything else. */
int bc_written_truth(const bc_syntax *tree);
