/* The variational posterior of a Dirichlet-process mixture. Its state is each cluster's moments and
 * the sticks' three numbers; kernels and components follow from those. */
#pragma once

#include "core/base/runtime.h"
#include "core/cluster/assignment.h"
#include "core/cluster/component.h"
#include "core/cluster/sticks.h"

typedef struct {
    bc_cluster_prior prior;
    size_t count, capacity;
    double *moments;
    bc_sticks sticks;
    double *kernels; /* their offsets include E log π */
    bc_component *components;
    double divergence; /* KL(q ‖ prior) of all global factors */
    /* After bc_mixture_optimise: of the responsibilities that gave the moments. */
    double entropy, elbo;
    double *work; /* a record, and a number a cluster */
} bc_mixture;

static inline double *bc_mixture_moments(const bc_mixture *mixture, size_t k) {
    return mixture->moments + k * bc_record_size(mixture->prior.shape);
}

static inline bc_kernels bc_mixture_kernels(const bc_mixture *mixture) {
    return (bc_kernels){mixture->prior.shape, mixture->count, mixture->kernels};
}

/* No clusters, room for `capacity`, and its own copy of the prior. */
bc_status bc_mixture_new(const bc_cluster_prior *prior, size_t capacity, bc_arena *arena,
                         bc_mixture *mixture, bc_error *error);
/* `to` has the same shape, and room. */
void bc_mixture_copy(bc_mixture *to, const bc_mixture *from);

/* Derives the kernels, components and divergence from the state. */
bc_status bc_mixture_refresh(bc_mixture *mixture, const bc_runtime *runtime, bc_error *error);
/* The global step: the best factors for these moments and entropy, and their ELBO. */
bc_status bc_mixture_optimise(bc_mixture *mixture, const bc_runtime *runtime, bc_error *error);
/* The same for the centred totals of its own kernels. */
bc_status bc_mixture_absorb(bc_mixture *mixture, const double *totals, const bc_runtime *runtime,
                            bc_error *error);
/* Empirical Bayes: moves the prior to raise the ELBO, and optimises again. */
bc_status bc_mixture_learn_prior(bc_mixture *mixture, const bc_prior_freedom *freedom,
                                 const bc_runtime *runtime, bc_error *error);

/* Sorts the moments, heaviest first, and drops the empty ones. Optimise afterwards. */
void bc_mixture_sort(bc_mixture *mixture);
/* The sticks' part of the ELBO that clusters of these sizes would have, once sorted and optimised.
 * `count` is at most the capacity. */
double bc_mixture_stick_bound(const bc_mixture *mixture, const double *sizes, size_t count);
