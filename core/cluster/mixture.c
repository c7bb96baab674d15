#include "core/cluster/mixture.h"

#include <cblas.h>
#include <math.h>
#include <string.h>

bc_status bc_mixture_new(const bc_cluster_prior *prior, size_t capacity, bc_arena *arena,
                         bc_mixture *mixture, bc_error *error) {
    size_t record = bc_record_size(prior->shape);
    *mixture = (bc_mixture){.prior = bc_cluster_prior_new(prior->shape, arena),
                            .capacity = capacity,
                            .moments = BC_NEW(arena, double, record *capacity),
                            .sticks = {.sizes = BC_NEW(arena, double, capacity),
                                       .concentration = prior->alpha_shape / prior->alpha_rate,
                                       .shape = prior->alpha_shape,
                                       .rate = prior->alpha_rate},
                            .kernels = BC_NEW(arena, double, record *capacity),
                            .components = BC_NEW(arena, bc_component, capacity),
                            .work = BC_NEW(arena, double, record + capacity)};
    BC_TRY(bc_arena_status(arena, error));
    bc_cluster_prior_copy(&mixture->prior, prior);
    return BC_OK;
}

void bc_mixture_copy(bc_mixture *to, const bc_mixture *from) {
    size_t count = from->count, bytes = count * bc_record_size(from->prior.shape) * sizeof(double);
    bc_cluster_prior_copy(&to->prior, &from->prior);
    bc_mixture copy = *from;
    copy.prior = to->prior;
    copy.capacity = to->capacity;
    copy.work = to->work;
    copy.moments = memcpy(to->moments, from->moments, bytes);
    copy.kernels = memcpy(to->kernels, from->kernels, bytes);
    copy.components = memcpy(to->components, from->components, count * sizeof(bc_component));
    copy.sticks.sizes = memcpy(to->sticks.sizes, from->sticks.sizes, count * sizeof(double));
    *to = copy;
}

static void size_sticks(bc_mixture *mixture) {
    mixture->sticks.count = mixture->count;
    for (size_t k = 0; k < mixture->count; k++) {
        mixture->sticks.sizes[k] = bc_mixture_moments(mixture, k)[0];
    }
}

bc_status bc_mixture_refresh(bc_mixture *mixture, const bc_runtime *runtime, bc_error *error) {
    const bc_cluster_prior *prior = &mixture->prior;
    double *log_weights = mixture->work;
    size_sticks(mixture);
    bc_sticks_log_weights(prior, &mixture->sticks, log_weights);
    mixture->divergence = -bc_sticks_bound(prior, &mixture->sticks);
    for (size_t k = 0; k < mixture->count; k++) {
        BC_TRY(bc_checkpoint(runtime, error));
        double *kernel = mixture->kernels + k * bc_record_size(prior->shape);
        mixture->components[k] = bc_component_fit(prior, bc_mixture_moments(mixture, k), kernel);
        kernel[0] += log_weights[k];
        mixture->divergence +=
            mixture->components[k].divergence + mixture->sticks.sizes[k] * log_weights[k];
    }
    if (!isfinite(mixture->divergence)) {
        return BC_FAIL(error, BC_ERR_NUMERIC,
                       "The clusters' variances overflow. Rescale the columns, remove values "
                       "near 1e150, or give a prior that is in the data's units.");
    }
    return BC_OK;
}

bc_status bc_mixture_optimise(bc_mixture *mixture, const bc_runtime *runtime, bc_error *error) {
    size_sticks(mixture);
    bc_sticks_optimise(&mixture->prior, &mixture->sticks);
    BC_TRY(bc_mixture_refresh(mixture, runtime, error));
    mixture->elbo = mixture->entropy + bc_sticks_bound(&mixture->prior, &mixture->sticks);
    for (size_t k = 0; k < mixture->count; k++) {
        mixture->elbo += mixture->components[k].evidence;
    }
    return BC_OK;
}

bc_status bc_mixture_absorb(bc_mixture *mixture, const double *totals, const bc_runtime *runtime,
                            bc_error *error) {
    memcpy(mixture->moments, totals + BC_TOTAL_MOMENTS,
           mixture->count * bc_record_size(mixture->prior.shape) * sizeof(double));
    mixture->entropy = totals[BC_TOTAL_ENTROPY];
    return bc_mixture_optimise(mixture, runtime, error);
}

/* By selection, which moves each record at most twice. */
void bc_mixture_sort(bc_mixture *mixture) {
    int record = (int)bc_record_size(mixture->prior.shape);
    for (size_t k = 0; k < mixture->count; k++) {
        double *here = bc_mixture_moments(mixture, k), *heaviest = here;
        for (size_t l = k + 1; l < mixture->count; l++) {
            double *other = bc_mixture_moments(mixture, l);
            heaviest = other[0] > heaviest[0] ? other : heaviest;
        }
        if (heaviest[0] <= 0) {
            mixture->count = k;
        } else if (heaviest != here) {
            cblas_dswap(record, here, 1, heaviest, 1);
        }
    }
}

double bc_mixture_stick_bound(const bc_mixture *mixture, const double *sizes, size_t count) {
    bc_sticks sticks = mixture->sticks;
    sticks.sizes = mixture->work;
    sticks.count = 0;
    for (size_t k = 0; k < count; k++) {
        if (sizes[k] > 0) {
            size_t at = sticks.count++;
            for (; at > 0 && sticks.sizes[at - 1] < sizes[k]; at--) {
                sticks.sizes[at] = sticks.sizes[at - 1];
            }
            sticks.sizes[at] = sizes[k];
        }
    }
    bc_sticks_optimise(&mixture->prior, &sticks);
    return bc_sticks_bound(&mixture->prior, &sticks);
}
