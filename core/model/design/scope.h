/* Giving an expression's names their meanings. */
#pragma once

#include "core/model/design/design.h"

typedef struct {
    const bc_table *table;
    const bc_custom_parameter *parameters;
    size_t parameter_count;
    bc_buffer sources; /* the distinct bc_source met so far, in the order of their indices */
} bc_scope;

void bc_scope_free(bc_scope *scope);

/* Gives a name the table's spelling and sets its index to the column's position, or turns it into
 * a number if it is pi, TRUE or FALSE and no column is. */
bc_status bc_resolve_column(const bc_table *table, bc_syntax *name, bc_error *error);
/* Marks the parameters, the numeric columns and the comparisons with text in `tree`. */
bc_status bc_scope_resolve(bc_scope *scope, bc_syntax *tree, bc_error *error);

/* Refuses a custom model's parameters if a name is taken, or the bounds or start are wrong. */
bc_status bc_check_parameters(const bc_model_spec *spec, const bc_table *table, bc_error *error);
