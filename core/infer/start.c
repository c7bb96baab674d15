#include "core/infer/start.h"

#include "core/infer/draws.h"

static bc_status add_log_priors(const bc_model *model, const double *thetas, size_t count,
                                double *sums, bc_error *error) {
    BC_SCRATCH(scratch);
    double *work = BC_RESERVE(&scratch, double, model->work_size);
    BC_TRY(bc_arena_status(&scratch, error));
    for (size_t s = 0; s < count; s++) {
        sums[s] += bc_log_prior(model, thetas + s * model->dimension, work);
    }
    return BC_OK;
}

bc_status bc_log_posteriors(const bc_data *data, const double *thetas, size_t count,
                            double *log_densities, bc_error *error) {
    BC_TRY(bc_log_likelihood_sums(data, thetas, count, log_densities, error));
    return add_log_priors(data->model, thetas, count, log_densities, error);
}

bc_status bc_chain_starts(const bc_data *data, const bc_laplace *laplace, uint64_t seed,
                          size_t count, double *thetas, double *log_densities, bc_error *error) {
    BC_SCRATCH(scratch);
    bc_draws starts = {count, thetas, log_densities, BC_NEW(&scratch, double, count)};
    BC_TRY(bc_arena_status(&scratch, error));
    bc_random random = bc_random_stream(seed, "chain starts", 0);
    bc_laplace_draw(laplace, &random, count, thetas);
    BC_TRY(bc_draws_pull_in(data, laplace, &starts, error));
    return add_log_priors(data->model, thetas, count, log_densities, error);
}
