/* Stochastic variational inference (Hoffman, Blei, Wang and Paisley 2013). A factor's natural
 * parameters are the prior's plus its moments, so a step blends moments. */
#include "core/cluster/search.h"

#include <math.h>

static bool full_batch(const bc_search *search) {
    return search->settings->batch_size >= (size_t)bc_data_count(search->data);
}

/* Draws rows at `draws` positions, with replacement, and sets the moments to `keep` times
 * themselves plus `add` times those of the rows. The kernels stay. */
static bc_status blend_draws(bc_search *search, size_t draws, double keep, double add,
                             bc_error *error) {
    const bc_data *data = search->data;
    BC_SCRATCH(scratch);
    int64_t *positions = BC_RESERVE(&scratch, int64_t, draws);
    BC_TRY(bc_arena_status(&scratch, error));
    for (size_t i = 0; i < draws; i++) {
        positions[i] = (int64_t)bc_random_below(&search->random, (uint64_t)bc_data_span(data));
    }
    bc_rows rows;
    BC_TRY(bc_data_gather(data, positions, draws, &scratch, &rows, error));
    bc_data batch = bc_data_of_rows(data, &rows);
    bc_kernels kernels = bc_mixture_kernels(search->mixture);
    double *totals;
    BC_TRY(bc_sweep(&batch, &kernels, NULL, &scratch, &totals, error));
    for (size_t k = 0; k < kernels.count; k++) {
        bc_moments_blend(kernels.shape, bc_mixture_moments(search->mixture, k), keep,
                         totals + BC_TOTAL_MOMENTS + k * bc_record_size(kernels.shape), add);
    }
    return BC_OK;
}

/* A large batch is drawn in pieces, so that it need not fit in memory. */
static bc_status stochastic_step(bc_search *search, size_t draws, bc_error *error) {
    bc_mixture *mixture = search->mixture;
    size_t piece = bc_sample_rows(mixture->prior.shape.dimension);
    double fraction = pow(++search->steps + 1.0, -search->settings->kappa);
    for (size_t done = 0; done < draws; done += piece) {
        BC_TRY(blend_draws(search, bc_min(piece, draws - done), done == 0 ? 1 - fraction : 1,
                           fraction * bc_data_span(search->data) / draws, error));
    }
    for (size_t k = 0; k < mixture->count; k++) {
        mixture->sticks.sizes[k] = bc_mixture_moments(mixture, k)[0];
    }
    bc_sticks_step(&mixture->prior, &mixture->sticks, fraction);
    return bc_mixture_refresh(mixture, search->data->runtime, error);
}

bc_status bc_svi_epoch(bc_search *search, bc_error *error) {
    /* All rows have no noise to average, and take a whole step. */
    if (full_batch(search)) {
        search->steps++;
        return bc_full_step(search->data, search->mixture, error);
    }
    size_t batch = search->settings->batch_size, count = (size_t)bc_data_count(search->data);
    /* More than the batch size where some positions are left out. */
    size_t draws = (size_t)((double)batch * bc_data_span(search->data) / count);
    for (size_t seen = 0; seen < count; seen += batch) {
        BC_TRY(stochastic_step(search, draws, error));
    }
    return BC_OK;
}

/* It stops when a full-batch step would gain too little. That gain is a sum of divergences, which
 * batch noise can only raise, unlike the difference between two epochs. */
bc_status bc_search_plain(bc_search *search, bc_error *error) {
    bc_mixture *mixture = search->mixture, stepped;
    BC_SCRATCH(arena);
    BC_TRY(bc_mixture_new(&mixture->prior, mixture->count, &arena, &stepped, error));
    double previous = -INFINITY, tolerance = bc_search_tolerance(search);
    BC_TRY(bc_svi_epoch(search, error));
    while (true) {
        BC_SCRATCH(scratch);
        bc_kernels kernels = bc_mixture_kernels(mixture);
        double *totals;
        BC_TRY(bc_sweep(search->data, &kernels, NULL, &scratch, &totals, error));
        double elbo = totals[BC_TOTAL_SCORE] - mixture->divergence;
        bc_search_record(search, BC_STEP_EPOCH, mixture->count, elbo);
        bc_mixture_copy(&stepped, mixture);
        BC_TRY(bc_mixture_absorb(&stepped, totals, search->data->runtime, error));
        search->converged = stepped.elbo - elbo < tolerance && elbo - previous < tolerance;
        if (search->converged || search->iterations >= search->settings->max_iterations) {
            return BC_OK;
        }
        previous = elbo;
        if (full_batch(search)) {
            search->steps++;
            bc_mixture_copy(mixture, &stepped);
        } else {
            BC_TRY(bc_svi_epoch(search, error));
        }
    }
}
