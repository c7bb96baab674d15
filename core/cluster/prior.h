/* The prior of a Dirichlet-process mixture, in the data's units. See docs/clustering.md. */
#pragma once

#include "core/base/arena.h"
#include "core/cluster/moments.h"

/* A cluster's precision Λ is Wishart with `degrees` and mean diag(variance)⁻¹; or so in each column
 * alone; or fixed at that mean. Its mean is N(mean, (strength · Λ)⁻¹). */
typedef struct {
    bc_shape shape;
    size_t truncation;
    double alpha_shape, alpha_rate;
    double degrees;
    double *mean, *variance;
    double *strength;   /* the same in every column, if the covariance is full */
    double *resolution; /* a value stands for an interval of this width */
} bc_cluster_prior;

/* How far empirical Bayes may move a prior. A zeroed struct lets nothing move. */
typedef struct {
    const double *least_variance; /* NULL: the variance stays */
    double least_strength;        /* 0: the strength stays */
    double most_degrees;          /* 0: the degrees stay */
} bc_prior_freedom;

#define BC_MOST_STRENGTH 0.1

/* The side of the Wishart's matrix. */
static inline size_t bc_wishart_order(bc_shape shape) {
    return shape.covariance == BC_COVARIANCE_FULL ? shape.dimension : 1;
}

/* A zeroed prior of this shape. A failure marks the arena. */
bc_cluster_prior bc_cluster_prior_new(bc_shape shape, bc_arena *arena);
/* `to` has the same dimension, and keeps its own arrays. */
void bc_cluster_prior_copy(bc_cluster_prior *to, const bc_cluster_prior *from);
