#include "core/infer/start.h"

#include <math.h>
#include <string.h>

enum { MAX_HALVINGS = 40 };
/* How far a start's log posterior may lie below the Gaussian's, in nats. */
static const double most_shortfall = 10;

bc_status bc_log_posteriors(const bc_data *data, const double *thetas, size_t count,
                            double *log_densities, bc_error *error) {
    BC_SCRATCH(scratch);
    double *work = BC_RESERVE(&scratch, double, data->model->work_size);
    BC_TRY(bc_arena_status(&scratch, error));
    BC_TRY(bc_log_likelihood_sums(data, thetas, count, log_densities, error));
    for (size_t s = 0; s < count; s++) {
        bc_derivatives sums = {.value = log_densities[s]};
        bc_model_add_log_prior(data->model, thetas + s * data->model->dimension, &sums, work);
        log_densities[s] = sums.value;
    }
    return BC_OK;
}

bc_status bc_chain_starts(const bc_data *data, const bc_laplace *laplace, uint64_t seed,
                          size_t count, double *thetas, double *log_densities, bc_error *error) {
    size_t d = laplace->dimension;
    BC_SCRATCH(scratch);
    double *z = BC_NEW(&scratch, double, d), *lowest = BC_NEW(&scratch, double, count);
    BC_TRY(bc_arena_status(&scratch, error));

    bc_random random = bc_random_stream(seed, "chain starts", 0);
    for (size_t s = 0; s < count; s++) {
        lowest[s] = laplace->log_posterior - most_shortfall;
        for (size_t j = 0; j < d; j++) {
            z[j] = bc_random_normal(&random);
            lowest[s] -= z[j] * z[j] / 2;
        }
        bc_laplace_point(laplace, z, thetas + s * d);
    }

    /* Starts before `settled` are final. The others are still to be judged. */
    size_t settled = 0;
    for (int round = 0; round < MAX_HALVINGS && settled < count; round++) {
        BC_TRY(bc_log_posteriors(data, thetas + settled * d, count - settled,
                                 log_densities + settled, error));
        for (size_t s = settled; s < count; s++) {
            double *theta = thetas + s * d;
            if (!isfinite(log_densities[s]) || log_densities[s] < lowest[s]) {
                for (size_t j = 0; j < d; j++) {
                    theta[j] = (theta[j] + laplace->mode[j]) / 2;
                }
                continue;
            }
            memcpy(z, theta, d * sizeof *z);
            memmove(theta, thetas + settled * d, d * sizeof *z);
            memcpy(thetas + settled * d, z, d * sizeof *z);
            lowest[s] = lowest[settled];
            log_densities[settled++] = log_densities[s];
        }
    }
    for (size_t s = settled; s < count; s++) {
        memcpy(thetas + s * d, laplace->mode, d * sizeof *thetas);
        log_densities[s] = laplace->log_posterior;
    }
    return BC_OK;
}
