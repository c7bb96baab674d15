/* The code that depends on what the user wrote: named priors, and a custom model. */
#pragma once

#include "api/export/translate.h"

/* Each is "" where the model has none. All but the expressions are whole lines, without the last
 * line break. */
typedef struct {
    const char *definitions;
    const char *log_prior; /* an expression: a custom model's, or the sum of the named priors */
    const char *log_likelihood;       /* an expression */
    const char *columns, *parameters; /* their declarations */
    const char *parameter_list;       /* their identifiers, with commas */
} api_statements;

bc_status api_statements_of(api_dialect dialect, const api_saved_coreset *coreset, bc_arena *arena,
                            api_statements *statements, bc_error *error);
