/* What the regressions share. A family with one linear predictor η = offset + x·β states its
 * distribution given η, and the functions here do the rest. θ is β, then any log dispersion φ. */
#pragma once

#include "core/model/model.h"

/* A chunk's responses. */
typedef struct {
    size_t count;
    const double *y, *weights, *trials;
    const double *log_factorials; /* for bc_log_factorials */
    /* φ of draw s is log_dispersions[s * stride]. */
    const double *log_dispersions;
    size_t stride;
} bc_outcomes;

/* ℓ = log p(y | η, φ) and its derivatives, unweighted, for each row. */
typedef struct {
    double value[BC_CHUNK_ROWS];
    double slope[BC_CHUNK_ROWS];            /* ∂ℓ/∂η */
    double bend[BC_CHUNK_ROWS];             /* -∂²ℓ/∂η² */
    double dispersion_slope[BC_CHUNK_ROWS]; /* ∂ℓ/∂φ */
    double cross_bend[BC_CHUNK_ROWS];       /* -∂²ℓ/∂η∂φ */
    double dispersion_bend[BC_CHUNK_ROWS];  /* -∂²ℓ/∂φ², only if `second_order` */
} bc_row_derivatives;

/* In each function, eta[s * count + i] belongs to draw s and row i. */
typedef struct {
    const char *dispersion; /* the name of exp(φ), or NULL */
    /* Replaces each η with ℓ. */
    void (*values)(const bc_outcomes *outcomes, size_t draws, double *eta);
    /* Optional and faster: sums[s] += Σ_i w_i ℓ. */
    void (*add_sums)(const bc_outcomes *outcomes, size_t draws, const double *eta, double *sums);
    void (*derivatives)(const bc_outcomes *outcomes, const double *eta, bool second_order,
                        bc_row_derivatives *out);
} bc_distribution;

bc_status bc_regression_layout(bc_model *model, const bc_distribution *distribution,
                               bc_arena *arena, bc_error *error);

/* eta[s * rows->count + i] for each of `draws` θ. */
void bc_linear_predictors(const bc_model *model, const bc_rows *rows, const double *thetas,
                          size_t draws, double *eta);

/* Starts with no effects, and an intercept that fits the mean response on this link. */
bc_status bc_logit_start(const bc_model *model, const bc_rows *sample, bc_random *random,
                         const bc_runtime *runtime, double *theta, bc_error *error);
bc_status bc_log_start(const bc_model *model, const bc_rows *sample, bc_random *random,
                       const bc_runtime *runtime, double *theta, bc_error *error);
/* The mean under a log link. */
void bc_log_predict_mean(const bc_model *model, const bc_rows *rows, const double *theta,
                         double *mean, double *work);

/* The entries of bc_family, for a model that bc_regression_layout has laid out. */
void bc_regression_log_likelihood(const bc_model *model, const bc_rows *rows, const double *thetas,
                                  size_t draws, double *out, double *work);
void bc_regression_add_log_likelihood(const bc_model *model, const bc_rows *rows,
                                      const double *thetas, size_t draws, double *sums,
                                      double *work);
void bc_regression_add_derivatives(const bc_model *model, const bc_rows *rows, const double *theta,
                                   bc_derivatives *sums, double *work);
void bc_regression_partial(const bc_model *model, const bc_rows *rows, const double *theta,
                           size_t coordinate, double *out, double *work);
void bc_regression_link_derivatives(const bc_model *model, const bc_rows *rows, const double *theta,
                                    double *slope, double *bend, double *work);
/* Under a canonical link, where the slope is y - μ and the bend is the variance. */
double bc_regression_pearson(const bc_model *model, const bc_rows *rows, const double *theta,
                             double *work);

#define BC_REGRESSION_ENTRIES                                                                      \
    .input = BC_INPUT_REGRESSION, .takes_offset = true,                                            \
    .log_likelihood = bc_regression_log_likelihood,                                                \
    .add_log_likelihood = bc_regression_add_log_likelihood,                                        \
    .add_derivatives = bc_regression_add_derivatives, .partial = bc_regression_partial,            \
    .link_derivatives = bc_regression_link_derivatives
