/* A model as the user states it. Absent text is NULL, and an absent list has NULL `items`. */
#pragma once

#include "core/base/strings.h"

#define BC_DEFAULT_PRIOR_SCALE 2.5

typedef enum { BC_CASE_REFUSE, BC_CASE_FOLD, BC_CASE_KEEP } bc_case_rule;

typedef struct {
    const char *column;
    bc_strings levels;
} bc_level_order;

typedef struct {
    const char *factor, *level;
} bc_reference_level;

typedef struct {
    const char *parameter, *distribution;
} bc_named_prior;

typedef struct {
    const char *parameter, *formula;
} bc_own_formula;

typedef struct {
    const char *name;
    double lower, upper; /* infinite when unbounded */
    double start;        /* NaN when not given */
} bc_custom_parameter;

typedef struct {
    const char *family, *link;
    const char *formula, *response, *offset, *trials, *weights;
    const bc_own_formula *formulas;
    size_t formula_count;
    bc_strings predictors, categorical, columns;
    const bc_level_order *levels;
    size_t level_count;
    const bc_reference_level *references;
    size_t reference_count;
    const char *where;
    bc_case_rule case_rule;
    bool normalize_weights;
    bool drop_missing; /* go on even if more than half of the rows miss a value */

    double prior_scale;
    bool standardize;
    const bc_named_prior *priors;
    size_t prior_count;

    double variance;   /* gaussian: in the data's units, or 0 if it is unknown */
    size_t components; /* gaussian_mixture */

    const bc_custom_parameter *parameters; /* custom */
    size_t parameter_count;
    const char *log_likelihood, *log_prior;
} bc_model_spec;
