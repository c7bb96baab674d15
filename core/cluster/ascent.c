#include "core/cluster/ascent.h"

#include "core/cluster/sweep.h"

#include <math.h>
#include <string.h>

static const double FIRST_LEAP = 8, LEAP_GROWTH = 4;

bc_status bc_ascent_new(const bc_mixture *mixture, bc_arena *arena, bc_ascent *ascent,
                        bc_error *error) {
    size_t size = mixture->capacity * bc_record_size(mixture->prior.shape);
    *ascent =
        (bc_ascent){.path = {BC_RESERVE(arena, double, size), BC_RESERVE(arena, double, size)},
                    .longest = FIRST_LEAP};
    return bc_mixture_new(&mixture->prior, mixture->capacity, arena, &ascent->trial, error);
}

/* |first difference| / |second difference| of the path, which is 1 / (1 - rate) if it converges at
 * one rate. Sizes and means are measured in their standard errors, so units do not matter. */
static double leap_length(const bc_ascent *ascent, const bc_mixture *mixture) {
    bc_kernels kernels = bc_mixture_kernels(mixture);
    size_t record = bc_record_size(kernels.shape);
    double slope = 0, curvature = 0;
    for (size_t k = 0; k < mixture->count; k++) {
        const double *a = ascent->path[0] + k * record, *b = ascent->path[1] + k * record;
        const double *c = bc_mixture_moments(mixture, k), *kernel = bc_kernel_at(&kernels, k);
        for (size_t i = 0; i <= kernels.shape.dimension; i++) {
            double precision =
                i == 0 ? 1 / (c[0] + 1) : c[0] * bc_kernel_precision(kernels.shape, kernel, i - 1);
            double first = b[i] - a[i], second = c[i] - b[i] - first;
            slope += precision * first * first;
            curvature += precision * second * second;
        }
    }
    return curvature > 0 ? sqrt(slope / curvature) : 1;
}

/* False if the leap would empty the cluster, or leave it no covariance. */
static bool leap_cluster(bc_ascent *ascent, size_t k, double length) {
    bc_mixture *trial = &ascent->trial;
    size_t record = bc_record_size(trial->prior.shape);
    const double *a = ascent->path[0] + k * record, *b = ascent->path[1] + k * record;
    double *c = bc_mixture_moments(trial, k);
    for (size_t i = 0; i < record; i++) {
        double first = b[i] - a[i], second = c[i] - b[i] - first;
        c[i] = a[i] + 2 * length * first + length * length * second;
    }
    return c[0] > 0 && isfinite(bc_component_fit(&trial->prior, c, trial->work).divergence);
}

/* Sets `taken` if a step from the leap's end raised the ELBO. */
static bc_status leap(bc_ascent *ascent, const bc_data *data, bc_mixture *mixture, bool *taken,
                      bc_error *error) {
    bc_mixture *trial = &ascent->trial;
    size_t bytes = bc_record_size(mixture->prior.shape) * sizeof(double);
    double length = fmin(leap_length(ascent, mixture), ascent->longest);
    if (!(length > 1)) {
        return BC_OK;
    }
    bc_mixture_copy(trial, mixture);
    for (size_t k = 0; k < mixture->count; k++) {
        BC_TRY(bc_checkpoint(data->runtime, error));
        if (!leap_cluster(ascent, k, length)) {
            memcpy(bc_mixture_moments(trial, k), bc_mixture_moments(mixture, k), bytes);
        }
    }
    BC_TRY(bc_mixture_optimise(trial, data->runtime, error));
    BC_TRY(bc_full_step(data, trial, error));
    *taken = trial->elbo > mixture->elbo;
    if (*taken) {
        bc_mixture_copy(mixture, trial);
    }
    ascent->longest =
        *taken ? fmax(ascent->longest, length * LEAP_GROWTH) : fmax(length / LEAP_GROWTH, 2);
    return BC_OK;
}

bc_status bc_ascent_step(bc_ascent *ascent, const bc_data *data, bc_mixture *mixture,
                         bc_error *error) {
    bool taken = false;
    if (ascent->count != mixture->count) {
        ascent->count = mixture->count;
        ascent->known = 0;
    }
    if (ascent->known < BC_COUNT(ascent->path)) {
        memcpy(ascent->path[ascent->known++], mixture->moments,
               mixture->count * bc_record_size(mixture->prior.shape) * sizeof(double));
    } else {
        ascent->known = 0;
        BC_TRY(leap(ascent, data, mixture, &taken, error));
    }
    return taken ? BC_OK : bc_full_step(data, mixture, error);
}
