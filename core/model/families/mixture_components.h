/* The components of a Gaussian mixture in d columns.
 *
 * θ is the logits of components 1 to K - 1, and then each component's mean μ and Cholesky factor L.
 * L is packed by rows, and its diagonal is stored as logs. A row x is whitened to z = L⁻¹ (x - μ).
 */
#pragma once

#include "core/model/model.h"

/* The position of L[a][b] among a component's parameters, for b ≤ a. */
static inline size_t bc_factor_at(size_t columns, size_t a, size_t b) {
    return columns + a * (a + 1) / 2 + b;
}

static inline size_t bc_component_size(size_t columns) {
    return bc_factor_at(columns, columns, 0);
}

/* Where component k's parameters start in θ. */
static inline size_t bc_component_at(const bc_model *model, size_t k) {
    return model->spec->components - 1 + k * bc_component_size(model->term_count);
}

/* Expands a component's L to d × d, by rows. */
void bc_component_factor(size_t columns, const double *component, double *factor);
/* log Σ_k exp(logit k). Component k's weight is exp(logit k - this). */
double bc_mixture_log_total(const bc_model *model, const double *theta);

/* A chunk under every component. */
typedef struct {
    size_t count, columns;
    double *log_density; /* [count] */
    double *shares;      /* [k * count + i]: the chance that row i came from component k */
    double *whitened;    /* for bc_whitened_rows */
    double *rest;        /* the part of `work` that is still free */
} bc_mixture_chunk;

/* Uses bc_mixture_chunk_work(model) doubles of `work`. Sets the shares only if `with_shares`. */
bc_mixture_chunk bc_mixture_evaluate(const bc_model *model, const bc_rows *rows,
                                     const double *theta, bool with_shares, double *work);
size_t bc_mixture_chunk_work(const bc_model *model);
/* The rows (1, z) of component k. */
bc_rows bc_whitened_rows(const bc_mixture_chunk *chunk, size_t k);
/* Adds Σ_i w_i share_ik (1, z)(1, z)ᵀ to the lower triangle of `moments`, which is (d + 1)².
 * Uses bc_design_gram_work(d + 1) doubles of chunk->rest. */
void bc_add_component_moments(const bc_mixture_chunk *chunk, size_t k, const double *weights,
                              double *moments);

/* One run of k-means++ and EM. Components are in ascending order of their means. */
bc_status bc_mixture_start(const bc_model *model, const bc_rows *sample, bc_random *random,
                           const bc_runtime *runtime, double *theta, bc_error *error);
