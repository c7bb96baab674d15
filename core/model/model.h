/* A model: a family, with its terms, levels and scaling fixed from one table. It is immutable,
 * shared between threads, and holds no pointer into that table. */
#pragma once

#include "core/base/table.h"
#include "core/model/blocks.h"
#include "core/model/family.h"
#include "core/model/spec.h"

/* The first is for the families that are not regressions, and for a formula's variables. Memory
 * limits a regression long before the others do. */
enum { BC_MAX_PARAMETERS = 2000, BC_MAX_DENSE_PARAMETERS = 20000, BC_MAX_DIMENSION = 20000000 };

/* Σ_k weights[k] · x[at[k]] */
typedef struct {
    size_t count;
    size_t *at;
    double *weights;
} bc_mix;

/* What one coefficient multiplies. A dense term's column in a row is
 *
 *     (value in the data's units - center - margins) / scale
 *
 * and an indexed term is 1 in the rows that have its level, with no shift. */
typedef struct {
    const char *name; /* "Intercept", "age", "sex[Male]", or a column's name */
    double center, scale;
    double mean, sd;    /* weighted, in the data's units, whether or not it is standardised */
    bool indicator;     /* 0 or 1 before the shift */
    ptrdiff_t column;   /* of a row; -1 for a group's intercept */
    ptrdiff_t level;    /* what that column holds where an indexed term is 1; -1 if it is dense */
    bc_mix margins;     /* of other terms' columns, by term */
    const char *effect; /* the name without its levels, as "sex"; or NULL */
    bool in_constant;   /* one of the indicators that add up to a formula's constant */
} bc_term;

/* The terms of one formula, or of one group term in it. */
typedef struct {
    const char *parameter; /* the own parameter whose predictor it is in; NULL for the main one */
    size_t first_term, term_count;
    ptrdiff_t constant;  /* the term whose column is 1, or -1 */
    ptrdiff_t offset_at; /* a row's column, or -1 */

    const char *group; /* NULL for a formula's population-level terms */
    bc_strings levels;
    ptrdiff_t level_at; /* a row's column; -1 where the terms themselves are the levels */
    bool correlated;
} bc_term_list;

/* With BC_STEP, the reported value is that of the parameter before it, plus exp(u). */
typedef enum { BC_IDENTITY, BC_LOG, BC_LOGIT, BC_STEP } bc_link;
typedef enum { BC_NORMAL_PRIOR, BC_HALF_T_PRIOR, BC_GROUP_PRIOR } bc_default_prior;

/* θ[j]. On its link, the reported value is u = shift + scale · θ[j] + mix(θ) + the u of `base`.
 *
 * A normal prior is N(prior_mean, prior_sd²) on θ[j] + prior_mix(θ), which is the coefficient that
 * the parameter would have if indexed terms were centred too. The other is half Student-t with 3
 * degrees of freedom and the scale prior_sd, on exp(θ[j]). */
typedef struct bc_parameter {
    double prior_mean, prior_sd;
    double shift, scale;
    bc_mix mix, prior_mix;
    const struct bc_parameter *base; /* an earlier one with no base, or NULL */
    bc_link link;
    bc_default_prior prior;
    const char *whole; /* of a coefficient: the name that it shares with its effect's others */
    /* With group terms, a spread or correlation: it is fitted with the others integrated out. */
    bool marginal;
} bc_parameter;

struct bc_model {
    const bc_family *family;
    const bc_model_spec *spec;

    /* Set from the table. */
    const struct bc_design *design; /* how columns become rows */
    int64_t rows_used;
    double total_weight;
    bool weighted; /* by a column */
    /* The first list is the main formula's, with `term_count` terms. Where those are all dense,
     * term j is a row's column j. */
    const bc_term *terms;
    const bc_term_list *lists;
    size_t term_count, list_count;
    bool has_intercept;                          /* the main formula is written with one: term 0 */
    size_t width;                                /* of a row */
    ptrdiff_t response_at, offset_at, trials_at; /* a row's column, or -1 */
    double response_center, response_scale;      /* 0 and 1 unless it is standardised. The offset
                                                    in a row is divided by response_scale */
    /* Columns too, or -1: BC_UNCENSORED or its like; an interval's upper bound; and the start that
     * a row is known to outlast. The bounds are in the response's units. */
    ptrdiff_t censoring_at, upper_at, start_at;
    double typical_eta; /* of a positive response: its mean log, less its offset. Or else 0 */
    bc_strings classes;

    /* Set by the family's layout. A regression's θ holds each predictor's coefficients in term
     * order, then the groups' log standard deviations and correlations, then their effects. */
    size_t dimension, effect_count;
    bc_parameter *parameters; /* [dimension] */
    bc_strings names;         /* of the reported values: one a parameter, unless family->report */
    const bc_predictor *predictors; /* of a regression: the main ones, then the own parameters' */
    size_t predictor_count;
    struct bc_group *groups;
    size_t group_count;
    const uint32_t *pivots; /* the order of elimination if the curvature is sparse, or else NULL */
    size_t curvature_size;  /* of bc_derivatives.curvature */
    size_t work_size;       /* then raised to what loading rows and the priors need */
    const void *family_state;

    const struct bc_priors *priors; /* those that replace a default, or NULL */
};

/* Checks `spec` against every row of `table`, and fixes the terms, levels and scaling. The model,
 * and what is added to `warnings`, belong to `arena`; `spec` must live as long. Errors point into
 * the model's own JSON object, as "/response". */
bc_status bc_model_fit(const bc_family *family, const bc_model_spec *spec, const bc_table *table,
                       const bc_runtime *runtime, bc_arena *arena, const bc_model **model,
                       bc_strings *warnings, bc_error *error);

/* Adds the log prior density of θ, up to a constant and with its Jacobian, to `sums`. Derivatives
 * are added where `sums` has room for them. There is no curvature in a group's own parameters. */
void bc_model_add_log_prior(const bc_model *model, const double *theta, bc_derivatives *sums,
                            double *work);
/* The values of model->names at θ, in the data's units. */
void bc_model_report(const bc_model *model, const double *theta, double *reported);
/* Whether a row's column is its response, or says how that is censored. */
static inline bool bc_is_outcome_column(const bc_model *model, ptrdiff_t column) {
    return column == model->response_at || column == model->censoring_at ||
           column == model->upper_at || column == model->start_at;
}
/* The term's standardised value in each row, which for an indexed term is centred too. */
void bc_term_values(const bc_term *term, const bc_rows *rows, double *values);
/* u, as bc_parameter defines it. */
double bc_parameter_value(const bc_model *model, size_t parameter, const double *theta);

static inline double bc_mix_of(bc_mix mix, const double *x) {
    double sum = 0;
    for (size_t k = 0; k < mix.count; k++) {
        sum += mix.weights[k] * x[mix.at[k]];
    }
    return sum;
}

/* An empty mix with room for `capacity`. A failure marks the arena. */
static inline bc_mix bc_mix_new(bc_arena *arena, size_t capacity) {
    return (bc_mix){0, BC_NEW(arena, size_t, capacity), BC_NEW(arena, double, capacity)};
}

static inline void bc_mix_add(bc_mix *mix, size_t at, double weight) {
    if (weight != 0) {
        mix->at[mix->count] = at;
        mix->weights[mix->count++] = weight;
    }
}

/* Adds to one entry of a dense or sparse curvature, with column ≤ row. */
void bc_add_curvature(const bc_model *model, bc_derivatives *sums, size_t row, size_t column,
                      double value);
