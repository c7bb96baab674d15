#include "core/infer/draws.h"

#include <math.h>

enum { MOST_HALVINGS = 40 };
static const double lowest_log_ratio = -10;

bc_draws bc_draws_new(bc_arena *arena, const bc_model *model, size_t count) {
    return (bc_draws){.count = count,
                      .thetas = bc_arena_alloc(arena, count, model->dimension * sizeof(double)),
                      .sums = BC_NEW(arena, double, count),
                      .log_ratios = BC_NEW(arena, double, count)};
}

bc_status bc_draws_pull_in_summed(const bc_data *data, const bc_laplace *laplace, bc_draws *draws,
                                  bc_error *error) {
    size_t d = laplace->dimension, open = draws->count;
    BC_SCRATCH(scratch);
    size_t *unsettled = BC_NEW(&scratch, size_t, open);
    double *thetas = BC_RESERVE(&scratch, double, open *d);
    double *sums = BC_COPY(&scratch, double, draws->sums, open), *z = BC_NEW(&scratch, double, d);
    double *work = BC_RESERVE(&scratch, double, data->model->work_size);
    BC_TRY(bc_arena_status(&scratch, error));
    for (size_t s = 0; s < open; s++) {
        unsettled[s] = s;
    }
    for (int halvings = 0; open > 0; halvings++) {
        size_t evaluated = open;
        open = 0;
        for (size_t k = 0; k < evaluated; k++) {
            BC_TRY(bc_checkpoint(data->runtime, error));
            size_t s = unsettled[k];
            double *theta = draws->thetas + s * d;
            draws->sums[s] = sums[k];
            double log_ratio = sums[k] + bc_log_prior(data->model, theta, work) -
                               laplace->log_posterior + bc_laplace_distance(laplace, theta, z) / 2;
            if (halvings == 0) {
                draws->log_ratios[s] = fmax(log_ratio, lowest_log_ratio);
            }
            if (log_ratio >= lowest_log_ratio || halvings == MOST_HALVINGS) {
                continue;
            }
            for (size_t j = 0; j < d; j++) {
                thetas[open * d + j] = theta[j] = (theta[j] + laplace->mode[j]) / 2;
            }
            unsettled[open++] = s;
        }
        BC_TRY(bc_log_likelihood_sums(data, thetas, open, sums, error));
    }
    return BC_OK;
}

bc_status bc_draws_pull_in(const bc_data *data, const bc_laplace *laplace, bc_draws *draws,
                           bc_error *error) {
    BC_TRY(bc_log_likelihood_sums(data, draws->thetas, draws->count, draws->sums, error));
    return bc_draws_pull_in_summed(data, laplace, draws, error);
}

double bc_variance(const double *values, size_t count) {
    double mean = 0, squares = 0;
    for (size_t i = 0; i < count; i++) {
        double step = values[i] - mean;
        mean += step / (i + 1);
        squares += step * (values[i] - mean);
    }
    return isfinite(squares) ? squares / count : INFINITY;
}
