#include "core/select/quality.h"

#include "core/model/priors.h"
#include "core/select/escape.h"
#include "core/select/exploration.h"
#include "core/select/source.h"

#include <cblas.h>
#include <math.h>
#include <string.h>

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

bool bc_has_reference_mode(const bc_reference *reference, const bc_data *coreset) {
    const bc_remainder *remainder = coreset->rows->remainder;
    return remainder && reference->posterior->proper &&
           memcmp(remainder->center, reference->posterior->expanded_at,
                  coreset->model->dimension * sizeof(double)) == 0;
}

static bool is_whole(const bc_reference *reference, const bc_data *coreset) {
    return bc_data_count(coreset) == bc_data_count(reference->data) && !coreset->rows->remainder;
}

static bc_status check_escapes(const bc_reference *reference, const bc_data *coreset,
                               uint64_t attempt, bc_quality *quality, bc_error *error) {
    if (!coreset->rows->remainder || bc_remainder_is_exact(coreset->model) || !quality->posterior) {
        return BC_OK;
    }
    double barrier = 0;
    bc_random seeds = bc_random_stream(reference->seed, "escape", attempt);
    BC_TRY(bc_escape_barrier(reference->data, coreset, quality->posterior, bc_random_bits(&seeds),
                             &barrier, error));
    quality->escape_kl = bc_escape_kl(barrier);
    quality->kl = fmax(quality->kl, quality->escape_kl);
    return BC_OK;
}

bc_status bc_quality_check(const bc_reference *reference, const bc_data *coreset, uint64_t attempt,
                           bc_arena *arena, bc_quality *quality, bc_error *error) {
    *quality = (bc_quality){.doubt = reference->doubt};
    /* With group terms and proper priors, all rows leave nothing to find. */
    if (coreset->model->group_count > 0 && !bc_may_be_improper(coreset->model) &&
        is_whole(reference, coreset)) {
        BC_TRY(bc_held_out_kl(reference, coreset, &quality->kl, error));
        quality->posterior = quality->kl < 1e-9 ? reference->posterior : NULL;
    }
    if (!quality->posterior) {
        BC_TRY(reference->source->check(reference, coreset, attempt, arena, quality, error));
    }
    BC_TRY(check_escapes(reference, coreset, attempt, quality, error));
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
           !reference->data->model->weighted && reference->normality == BC_GAUSSIAN;
}

bc_status bc_uniform_kl(const bc_reference *reference, const bc_rows *coreset, double *kl,
                        bc_error *error) {
    size_t size = coreset->count;
    *kl = 0;
    if ((int64_t)size == bc_data_count(reference->data)) {
        return BC_OK;
    }
    BC_SCRATCH(scratch);
    bc_selection_problem problem = {
        .data = reference->data, .share = 1, .size = bc_max(size, 1), .seed = reference->seed};
    bc_selection sample;
    bc_quality quality;
    BC_TRY(bc_selector_named("uniform")->select(&problem, &scratch, &sample, error));
    bc_data uniform = bc_data_of_rows(reference->data, &sample.rows);
    if (coreset->remainder) {
        return bc_held_out_kl(reference, &uniform, kl, error);
    }
    bc_reference cheaper = *reference;
    bc_rows many;
    bc_data stand_in = bc_data_of_rows(reference->data, &many);
    if (can_stand_in(reference, size)) {
        bc_random random = bc_random_stream(reference->seed, "stand-in", 0);
        BC_TRY(bc_data_sample(reference->data, STAND_IN_ROWS, &random, &scratch, &many, error));
        cheaper.data = &stand_in;
    }
    BC_TRY(bc_quality_check(&cheaper, &uniform, 0, &scratch, &quality, error));
    *kl = quality.kl;
    return BC_OK;
}

size_t bc_quality_memory(const bc_model *model) {
    /* Beside the fit in progress: the full posterior, the best coreset's and the last one's. */
    size_t d = model->dimension;
    size_t matrices = model->pivots ? bc_laplace_memory(model) / 2 : 9 * sizeof(double) * d * d;
    return bc_laplace_memory(model) + matrices + 3 * sizeof(double) * d * BC_CHECK_EVIDENCE +
           bc_exploration_memory(model);
}
