/* A coreset judged at draws of its own posterior, against all rows. It sees only the draws and the
 * coreset's log-likelihood at each, so it holds for any kind of coreset and model. */
#pragma once

#include "core/model/evaluate.h"

typedef enum { BC_GOOD, BC_FAIR, BC_POOR, BC_UNVERIFIED } bc_verdict;

/* Good up to 0.1 nats, and fair up to 1. */
bc_verdict bc_verdict_of(double kl);

typedef struct {
    size_t count;
    const double *thetas;          /* [count × dimension] */
    const double *log_likelihoods; /* the coreset's, up to a constant, without the prior */
    /* They were drawn with the likelihood raised to the power 1 - flattening. */
    double flattening;
} bc_coreset_draws;

typedef struct {
    /* In nats, averaged over both directions. Past 1 it is an underestimate, and it cannot count
     * mass of the full posterior that no draw comes near. */
    double joint_kl;
    double quantiles_kl; /* as bc_quantiles_kl gives it, unless the other is past 1 */
    double kl;           /* the larger, or more if a mean or standard deviation is further off */
    size_t count;        /* of the draws that were compared */
    double *thetas;
    double *log_likelihoods; /* of all rows */
    double *errors;          /* those, less the coreset's */
    /* Each adds up to 1, and makes the draws stand for that posterior. */
    double *coreset_weights, *full_weights;
} bc_comparison;

/* How many draws to compare: from 512 on a short table to 64 on a long one. */
size_t bc_comparison_draws(const bc_data *all_rows);
/* Compares at no more than `most` of the draws, in one pass: the most outlying, where a coreset
 * goes wrong first, and an even spread of the others. */
bc_status bc_compare_at_draws(const bc_data *all_rows, const bc_coreset_draws *draws, size_t most,
                              bc_arena *arena, bc_comparison *comparison, bc_error *error);
/* About how many bytes that needs, for `count` draws. */
size_t bc_comparison_memory(const bc_model *model, size_t count, size_t most);

typedef struct {
    double mean, sd;
} bc_mean_sd;

/* Of values[s * stride], under `count` weights that add up to 1. */
bc_mean_sd bc_weighted_mean_sd(const double *values, size_t stride, const double *weights,
                               size_t count);
