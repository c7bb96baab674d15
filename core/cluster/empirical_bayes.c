/* Given the clusters' factors, each update below maximises Σ E log p(μ, Λ) within its bounds. */
#include "core/cluster/mixture.h"
#include "core/model/special.h"

/* The root of a falling derivative: Σψ((ν - j) / 2) - d log(ν / 2) = agreement, where `agreement`
 * is the clusters' mean of E[log |VΛ| - tr(VΛ)] + d. */
static double best_degrees(bc_shape shape, double agreement, double most) {
    double low = bc_wishart_order(shape) + 2, high = most;
    for (int i = 0; i < 24; i++) {
        double middle = sqrt(low * high);
        if (bc_wishart_sum(shape, bc_digamma, middle) - shape.dimension * log(middle / 2) <
            agreement) {
            low = middle;
        } else {
            high = middle;
        }
    }
    return low;
}

static void update_prior(bc_mixture *mixture, const bc_prior_freedom *freedom) {
    bc_cluster_prior *prior = &mixture->prior;
    bc_kernels kernels = bc_mixture_kernels(mixture);
    double count = mixture->count, agreement = prior->shape.dimension, remoteness = 0;
    for (size_t k = 0; k < mixture->count; k++) {
        agreement += mixture->components[k].log_precision / count;
        remoteness += mixture->components[k].remoteness / count;
    }
    for (size_t j = 0; j < prior->shape.dimension; j++) {
        double precision = 0;
        for (size_t k = 0; k < mixture->count; k++) {
            precision += bc_kernel_precision(prior->shape, bc_kernel_at(&kernels, k), j) / count;
        }
        if (freedom->least_variance) {
            prior->variance[j] = fmax(1 / precision, freedom->least_variance[j]);
        }
        if (freedom->least_strength > 0) {
            prior->strength[j] = fmax(fmin(prior->shape.dimension / remoteness, BC_MOST_STRENGTH),
                                      freedom->least_strength);
        }
        agreement += log(prior->variance[j]) - prior->variance[j] * precision;
    }
    if (freedom->most_degrees > 0) {
        prior->degrees = best_degrees(prior->shape, agreement, freedom->most_degrees);
    }
}

bc_status bc_mixture_learn_prior(bc_mixture *mixture, const bc_prior_freedom *freedom,
                                 const bc_runtime *runtime, bc_error *error) {
    BC_SCRATCH(scratch);
    bc_cluster_prior before = bc_cluster_prior_new(mixture->prior.shape, &scratch);
    BC_TRY(bc_arena_status(&scratch, error));
    bc_cluster_prior_copy(&before, &mixture->prior);
    double elbo = mixture->elbo;
    update_prior(mixture, freedom);
    BC_TRY(bc_mixture_optimise(mixture, runtime, error));
    if (mixture->elbo >= elbo) {
        return BC_OK;
    }
    /* The updates ignore the ridge that a cluster of far outliers needs, and can then lose. */
    bc_cluster_prior_copy(&mixture->prior, &before);
    return bc_mixture_optimise(mixture, runtime, error);
}
