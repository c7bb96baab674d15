/* What stan.json and the scripts must agree on: a model's pieces, and what each is called. */
#pragma once

#include "api/saved_coreset.h"
#include "core/model/families/distribution.h"
#include "core/model/groups.h"

/* What a block adds to its predictor. */
typedef enum { API_CONSTANT, API_DENSE, API_FACTOR, API_GROUP, API_SMOOTH } api_block_kind;

typedef struct {
    const bc_model *model;
    const bc_rows *rows;
    const double *mode;
    /* θ starts with `beta`, the population-level parameters, and then the groups' log sds. */
    size_t beta_count, sd_count;
    /* The key of the weights. A corrected coreset has another, so that a program that knows of no
     * remainder stops. */
    const char *weights;

    /* Of a regression. */
    bc_density density; /* without the parts that no row is in */
    const char **keys;  /* [width]: of the data that start at this column of a row, or NULL */
    bool *read;         /* [width]: the density reads this column */
    bool observed;      /* the density depends on no column but the response and trials */
    bool first_version; /* a program for version 1 of stan.json can state the likelihood */
} api_outline;

bc_status api_outline_of(const api_saved_coreset *coreset, bc_arena *arena, api_outline *outline,
                         bc_error *error);

api_block_kind api_kind_of(const bc_row_block *block);
/* Whether a formula's columns are other than its terms, shifted and scaled. */
bool api_mixes_terms(const bc_model *model);
/* The coefficient that the group's mean effect is sampled as a part of, or -1. */
ptrdiff_t api_intercept_of(const bc_model *model, const bc_group *group);
bool api_centres_intercepts(const bc_model *model);
bool api_centres_factors(const api_outline *outline);

/* NULL for a main predictor. */
const bc_own_parameter *api_own_parameter_of(const bc_model *model, size_t predictor);
/* As "eta", "eta_2" or "log_sigma". */
const char *api_predictor_name(const bc_model *model, size_t predictor, bc_arena *arena);
/* The key of its offsets and shift, or NULL if it has neither. */
const char *api_offsets_key(const bc_model *model, size_t predictor, bc_arena *arena);
