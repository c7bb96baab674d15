/* A regression family is local to a row: a density of the response, given the row's linear
 * predictors. The first is the main one, or there is one for each class but the first. Each own
 * parameter, such as sigma, then has one, on its link. regression.c does all the algebra. */
#pragma once

#include "core/model/families/density.h"

enum { BC_MOST_ORDERED_CLASSES = 128, BC_SERIES_TERMS = 6 };

/* P(Z ≤ z) is 1 / (1 + e⁻ᶻ), Φ(z) or 1 - exp(-eᶻ). */
typedef enum { BC_LOGISTIC_LAW, BC_NORMAL_LAW, BC_EXTREME_LAW } bc_law;

typedef struct {
    const char *name;
    bc_link link;
    bool in_response_units; /* so it is standardised with the response */
    bool spread;            /* of the response about its predictor, which group effects could fit */
    bool widens;            /* that spread grows with it, as with sigma and not with a shape */
    double prior_mean, prior_sd; /* on the link */
    const char *brms;            /* its name there, if that is another */
} bc_own_parameter;

/* NULL where the model has no such column. */
static inline const double *bc_column_or_null(const bc_rows *rows, ptrdiff_t at) {
    return at < 0 ? NULL : bc_rows_column(rows, (size_t)at);
}

/* A chunk's responses and predictors, at some draws. */
typedef struct {
    const bc_model *model;
    const bc_rows *rows;
    size_t count, draws;
    const double *y, *weights, *trials;
    const double *log_factorials; /* for bc_log_factorials */
    double *eta;                  /* read it with bc_eta. A distribution may overwrite it */
    double *work;                 /* two arrays of `count` for each predictor */
    double *spare;                /* its `spare_arrays`, of BC_CHUNK_ROWS each */
} bc_outcomes;

/* Predictor k of each row, at draw s. */
static inline double *bc_eta(const bc_outcomes *outcomes, size_t k, size_t s) {
    return outcomes->eta + (k * outcomes->draws + s) * outcomes->count;
}

static inline bool bc_varies(const bc_outcomes *outcomes, size_t k) {
    return outcomes->model->predictors[k].varies;
}

/* How many of a hoisted predictor's rows are set. */
static inline size_t bc_distinct_count(const bc_outcomes *outcomes, size_t k) {
    return bc_varies(outcomes, k) ? outcomes->count : bc_min(outcomes->count, 1);
}

/* ℓ = log p(y | η) and its derivatives, unweighted, in arrays of one value a row. */
typedef struct {
    double *value;
    double *slopes; /* ∂ℓ/∂η_k is array k */
    double *curvatures; /* -∂²ℓ/∂η_a ∂η_b for b ≤ a is array a (a + 1) / 2 + b. NULL if not wanted,
                           or if the distribution has `curvature` */
} bc_row_derivatives;

typedef struct bc_distribution {
    bool predictor_a_class;
    /* The main predictor's constant is minus the first threshold between ordered classes, and each
     * later threshold has a constant predictor: the log of its step from the one before. */
    bool thresholds;
    /* A predictor that does not vary need only be set in its first row. */
    bool hoists_constants;
    /* It is normal, so sums of squares and products are the whole likelihood. */
    bool normal;
    const bc_own_parameter *own;
    size_t own_count, spare_arrays;

    /* For the shared functions of tails.h, location.h and zeros.h. */
    bc_law law;
    bool hurdle;
    const struct bc_location *location;
    const bc_family *rest;

    /* ℓ in the expression language, for the exports. Its names are `y`, `trials`, `upper`,
     * `start`, the own parameters, and `eta` for the first predictor or `eta1`, `eta2`, … for a
     * later one. */
    const char *density;
    const char *log_zero; /* ℓ at y = 0, for a count that can have zeros added */
    /* In place of that, where ℓ has a part for some of the rows. */
    void (*write_density)(const bc_model *model, bc_density_writer *writer);
    /* The brms family that has the same predictors, on the same links. NULL if there is none. */
    const char *brms;

    /* Sets each predictor's constant to a value from which Newton's method can start. They come as
     * 0 or, for an own parameter, its prior mean. `sample` may have any number of rows. */
    void (*start)(const bc_model *model, const bc_rows *sample, double *constants);
    /* out[s * count + i] = ℓ. `out` may be the first predictor. */
    void (*values)(const bc_outcomes *outcomes, double *out);
    /* Optional and faster: sums[s] += Σ_i w_i ℓ. */
    void (*add_sums)(const bc_outcomes *outcomes, double *sums);
    /* Optional, with one predictor and one draw: sets ℓ, and series[k * BC_CHUNK_ROWS + i] to the
     * coefficient of δ^(k + 1) in w ℓ(η + δ). */
    void (*series)(const bc_outcomes *outcomes, double *value, float *series);

    /* These three are given one draw. */
    void (*derivatives)(const bc_outcomes *outcomes, const bc_row_derivatives *out);
    /* Optional, for many predictors: one array of the curvatures, from what `derivatives` left in
     * `work`. False if it is 0. */
    bool (*curvature)(const bc_outcomes *outcomes, size_t a, size_t b, double *out);
    /* As bc_family.predict_mean. */
    void (*mean)(const bc_outcomes *outcomes, double *mean);
} bc_distribution;
