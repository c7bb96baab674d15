/* A model: a family, with its terms, levels and scaling fixed from one table. It is immutable,
 * shared between threads, and holds no pointer into that table. */
#pragma once

#include "core/base/table.h"
#include "core/model/family.h"
#include "core/model/spec.h"

enum { BC_MAX_PARAMETERS = 2000 };

/* One of the leading columns of a row: (value in the data's units - center) / scale. */
typedef struct {
    const char *name; /* "Intercept", "age", "sex[Male]", or a column's name */
    double center, scale;
    double mean, sd; /* weighted, in the data's units, whether or not it is standardised */
    bool indicator;  /* 0 or 1 before the shift */
} bc_term;

/* θ[j], its default prior N(0, prior_sd²), and the value that is reported for it:
 * u = shift + scale · θ[j] + Σ_k mix[k] · θ[mix_first + k], or exp(u) if `exponential`.
 * Only an intercept mixes in others: those whose terms were shifted. */
typedef struct {
    double prior_sd;
    double shift, scale;
    const double *mix;
    size_t mix_first, mix_count;
    bool exponential;
} bc_parameter;

struct bc_model {
    const bc_family *family;
    const bc_model_spec *spec;

    /* Set from the table. */
    const struct bc_design *design; /* how columns become rows */
    int64_t rows_used;
    double total_weight;
    const bc_term *terms;
    size_t term_count;
    bool has_intercept;                          /* term 0, which is 1 in every row */
    size_t width;                                /* of a row: the terms, then the three below */
    ptrdiff_t response_at, offset_at, trials_at; /* a row's column, or -1 */
    double response_center, response_scale;      /* 0 and 1 unless it is standardised. The offset
                                                    in a row is divided by response_scale */
    bc_strings classes;

    /* Set by the family's layout. A regression's θ starts with its coefficients, in term order. */
    size_t dimension;
    bc_parameter *parameters; /* [dimension] */
    bc_strings names;         /* of the reported values: one a parameter, unless family->report */
    size_t work_size;         /* then raised to what loading rows and the priors need */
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
 * are added where `sums` has room for them. */
void bc_model_add_log_prior(const bc_model *model, const double *theta, bc_derivatives *sums,
                            double *work);
/* The values of model->names at θ, in the data's units. */
void bc_model_report(const bc_model *model, const double *theta, double *reported);
