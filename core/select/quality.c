#include "core/select/quality.h"

#include "core/select/exploration.h"
#include "core/select/source.h"

#include <cblas.h>

enum { STAND_IN_ROWS = 30000 };

bc_status bc_held_out_kl(const bc_reference *reference, const bc_data *coreset, double *kl,
                         bc_error *error) {
    const bc_draws *draws = &reference->draws;
    BC_SCRATCH(scratch);
    double *errors = BC_NEW(&scratch, double, draws->count);
    BC_TRY(bc_arena_status(&scratch, error));
    BC_TRY(bc_log_likelihood_sums(coreset, draws->thetas, draws->count, errors, error));
    cblas_daxpy((int)draws->count, -1, draws->sums, 1, errors, 1);
    *kl = bc_variance(errors, draws->count) / 2;
    return BC_OK;
}

bc_status bc_quality_check(const bc_reference *reference, const bc_data *coreset, uint64_t attempt,
                           bc_arena *arena, bc_quality *quality, bc_error *error) {
    *quality = (bc_quality){.doubt = reference->doubt};
    BC_TRY(reference->source->check(reference, coreset, attempt, arena, quality, error));
    quality->verdict = bc_verdict_of(quality->kl);
    /* One side is enough to show that a coreset is poor. */
    bool shown = quality->doubt == BC_DOUBT_ONE_SIDED && quality->verdict == BC_POOR;
    if (quality->doubt != BC_NO_DOUBT && !shown) {
        quality->verdict = BC_UNVERIFIED;
    }
    return BC_OK;
}

/* The uniform sample's KL is only for comparison. So at that sample's own draws, one 100 times as
 * large may stand in for all rows, which saves a pass. */
static bool can_stand_in(const bc_reference *reference, size_t size) {
    return 100 * size <= STAND_IN_ROWS && bc_is_long(reference->data) &&
           !reference->data->model->spec->weights && reference->normality == BC_GAUSSIAN;
}

bc_status bc_uniform_kl(const bc_reference *reference, size_t size, double *kl, bc_error *error) {
    BC_SCRATCH(scratch);
    bc_selection_problem problem = {
        .data = reference->data, .share = 1, .size = bc_max(size, 1), .seed = reference->seed};
    bc_selection sample;
    bc_quality quality;
    BC_TRY(bc_selector_named("uniform")->select(&problem, &scratch, &sample, error));
    bc_reference cheaper = *reference;
    bc_rows many;
    bc_data stand_in = bc_data_of_rows(reference->data, &many);
    if (can_stand_in(reference, size)) {
        bc_random random = bc_random_stream(reference->seed, "stand-in", 0);
        BC_TRY(bc_data_sample(reference->data, STAND_IN_ROWS, &random, &scratch, &many, error));
        cheaper.data = &stand_in;
    }
    bc_data uniform = bc_data_of_rows(reference->data, &sample.rows);
    BC_TRY(bc_quality_check(&cheaper, &uniform, 0, &scratch, &quality, error));
    *kl = quality.kl;
    return BC_OK;
}

size_t bc_quality_memory(const bc_model *model) {
    /* Beside the fit in progress: the full posterior, the best coreset's and the last one's. */
    size_t d = model->dimension;
    return bc_laplace_memory(model) + 3 * sizeof(double) * d * (3 * d + BC_CHECK_EVIDENCE) +
           bc_exploration_memory(model);
}
