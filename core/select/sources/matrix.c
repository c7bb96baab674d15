/* The user's own draws: a matrix of log-likelihoods, in which θ is the number of a column. */
#include "core/select/source.h"

/* The last quarter is held out, because neighbouring draws of a chain are alike. */
static size_t training_columns(const bc_model *model) {
    return model->width - bc_max(model->width / 4, 2);
}

bc_status bc_matrix_hold_out(bc_reference *reference, bc_arena *arena, bc_error *error) {
    const bc_model *model = reference->data->model;
    size_t first = training_columns(model);
    bc_draws *draws = &reference->draws;
    *draws = bc_draws_new(arena, model, model->width - first);
    BC_TRY(bc_arena_status(arena, error));
    for (size_t s = 0; s < draws->count; s++) {
        draws->thetas[s] = (double)(first + s);
    }
    reference->source = &bc_matrix_source;
    reference->normality = BC_NOT_GAUSSIAN;
    reference->doubt = BC_DOUBT_ONE_SIDED;
    return bc_log_likelihood_sums(reference->data, draws->thetas, draws->count, draws->sums, error);
}

static bc_status train(const bc_reference *reference, const bc_training *training, bc_arena *arena,
                       bc_training_draws *draws, bc_error *error) {
    size_t available = training_columns(reference->data->model);
    size_t count = bc_min(training->draws, available);
    *draws = (bc_training_draws){.count = count, .thetas = BC_NEW(arena, double, count)};
    BC_TRY(bc_arena_status(arena, error));
    for (size_t s = 0; s < count; s++) {
        size_t column = s * available / count;
        draws->thetas[s] = (double)column;
    }
    return BC_OK;
}

static bc_status check(const bc_reference *reference, const bc_data *coreset, uint64_t attempt,
                       bc_arena *arena, bc_quality *quality, bc_error *error) {
    (void)attempt, (void)arena;
    quality->check = BC_CHECK_HELD_OUT;
    return bc_held_out_kl(reference, coreset, &quality->kl, error);
}

const bc_source bc_matrix_source = {.train = train, .check = check};
