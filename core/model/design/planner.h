/* What the steps of bc_design_plan share. */
#pragma once

#include "core/model/design/design.h"

typedef enum { BC_AS_NUMBER, BC_AS_NUMBER_OR_CONSTANT, BC_AS_FACTOR, BC_AS_ITS_TYPE } bc_usage;

typedef struct {
    const bc_family *family;
    const bc_model_spec *spec;
    const bc_table *table;
    bc_design *design;
    bc_syntax *weights; /* or NULL */
    /* For each column: */
    bool *by_default, *categorical;
    const bc_level_order **orders;
    bc_arena *arena, *scratch;
    bc_error *error;
} bc_planner;

/* Makes room for this many, and for the response and the other roles. */
bc_status bc_plan_reserve(bc_planner *p, size_t variables, size_t effects);

/* Each sets `node` to the name of a column that a field gives. */
bc_status bc_plan_name(bc_planner *p, const char *name, const char *pointer, bc_syntax **node);
bc_status bc_plan_listed_name(bc_planner *p, const char *field, const bc_strings *list,
                              size_t index, bc_syntax **node);
/* For a field such as `weights`, which may be NULL. Its column is then no default predictor. */
bc_status bc_plan_role_name(bc_planner *p, const char *name, const char *pointer, bc_syntax **node);

/* Gives `variable` the sources and program of an expression. */
bc_status bc_plan_expression(bc_planner *p, bc_syntax *tree, bc_usage use, bc_variable *variable);
/* Adds a variable and sets `index` to its own, unless `tree` is NULL. */
bc_status bc_plan_variable(bc_planner *p, bc_syntax *tree, bc_usage use, ptrdiff_t *index);

/* A regression's two sides, from its formula or its lists. The left is taken apart. */
typedef struct {
    bc_syntax *response, *right;
    bc_syntax *trials, *known_sd;         /* or NULL */
    bc_syntax *censoring, *upper, *start; /* likewise */
    bool pair;                            /* it was written cbind(successes, failures) */
} bc_sides;

bc_status bc_plan_sides(bc_planner *p, bc_sides *sides);
bc_status bc_plan_regression(bc_planner *p);
/* Comes after all of the model's own variables. */
bc_status bc_plan_where(bc_planner *p);
