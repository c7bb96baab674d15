#include "core/select/reference.h"

#include "core/model/families/distribution.h"
#include "core/select/modes.h"
#include "core/select/source.h"
#include "core/select/steep_rows.h"

#include <math.h>

enum { FEW_DRAWS = 32, MANY_DRAWS = 128, LONG_TABLE_ROWS = 200000 };

/* Of `laplace_error`. The first is a KL of about 0.06 from the Gaussian. */
static const double gaussian_error = 0.35, rough_error = 3;

bool bc_is_long(const bc_data *data) {
    return bc_data_count(data) > LONG_TABLE_ROWS;
}

/* σ is below 1e-11 of the fitted values, so residuals have too few digits to compare. */
static bool fits_exactly(const bc_model *model, const bc_laplace *posterior) {
    if (model->family->response != BC_RESPONSE_REAL) {
        return false;
    }
    double signal = 0;
    for (size_t j = 0; j < model->term_count; j++) {
        /* Σ w x² β² / σ² */
        double curvature = bc_symmetric_diagonal_entry(&posterior->likelihood.curvature, j);
        signal += curvature * posterior->mode[j] * posterior->mode[j];
    }
    return signal / model->total_weight > 1e22;
}

/* A predictor for a spread, a prior by name, censoring or a late start can undo a family's
 * concavity. */
bool bc_is_unimodal(const bc_model *model) {
    const bc_distribution *distribution = model->family->distribution;
    bool unimodal = model->family->concave && !model->priors && model->start_at < 0 &&
                    (model->censoring_at < 0 || model->family->concave_tails);
    for (size_t k = 0; distribution && k < distribution->own_count; k++) {
        unimodal &= !model->predictors[model->predictor_count - 1 - k].varies;
    }
    return unimodal;
}

static bc_normality normality_of(const bc_reference *reference) {
    const bc_draws *draws = &reference->draws;
    /* Log ratios have a floor, so where nearly all draws are impossible they hardly vary. */
    size_t unlikely = 0;
    for (size_t s = 0; s < draws->count; s++) {
        unlikely += draws->log_ratios[s] < -2 * rough_error;
    }
    if (!reference->posterior->proper || 2 * unlikely > draws->count ||
        !(reference->laplace_error <= rough_error)) {
        return BC_NOT_GAUSSIAN;
    }
    return reference->laplace_error <= gaussian_error ? BC_GAUSSIAN : BC_ROUGHLY_GAUSSIAN;
}

/* Sets the draws and their sums. */
static bc_status draw_and_sum(bc_reference *reference, size_t count, bc_arena *arena,
                              bc_error *error) {
    const bc_data *data = reference->data;
    const bc_laplace *posterior = reference->posterior;
    bc_draws *draws = &reference->draws;
    *draws = bc_draws_new(arena, data->model, count);
    BC_TRY(bc_arena_status(arena, error));
    bc_random random = bc_random_stream(reference->seed, "full posterior", 0);
    bc_laplace_draw(posterior, &random, count, draws->thetas);
    if (count == FEW_DRAWS && data->model->family->distribution) {
        return bc_sums_and_steep_rows(data, posterior->mode, draws, &reference->steep, error);
    }
    return bc_log_likelihood_sums(data, draws->thetas, count, draws->sums, error);
}

bc_status bc_reference_fit(const bc_data *data, uint64_t seed, bc_arena *arena,
                           bc_reference *reference, bc_error *error) {
    const bc_model *model = data->model;
    *reference = (bc_reference){.data = data, .seed = seed};
    if (model->family->input == BC_INPUT_DRAWS) {
        return bc_matrix_hold_out(reference, arena, error);
    }
    bc_laplace *posterior = BC_NEW(arena, bc_laplace, 1);
    BC_TRY(bc_arena_status(arena, error));
    bc_progress(data->runtime, "laplace", 0);
    BC_TRY(bc_laplace_fit(data, NULL, seed, arena, posterior, error));
    reference->posterior = posterior;

    bc_progress(data->runtime, "check", 0.15);
    BC_TRY(draw_and_sum(reference, bc_is_long(data) ? FEW_DRAWS : MANY_DRAWS, arena, error));
    if (reference->steep) {
        BC_TRY(draw_and_sum(reference, MANY_DRAWS, arena, error));
    }
    bc_draws *draws = &reference->draws;
    BC_TRY(bc_draws_pull_in_summed(data, posterior, draws, error));
    reference->laplace_error = sqrt(bc_variance(draws->log_ratios, draws->count));
    bool exact = fits_exactly(model, posterior);
    reference->doubt = exact                     ? BC_DOUBT_EXACT_FIT
                       : posterior->lacks_digits ? BC_DOUBT_COLLINEAR
                                                 : BC_NO_DOUBT;
    reference->normality = exact ? BC_GAUSSIAN : normality_of(reference);
    reference->unimodal = bc_is_unimodal(model);
    /* A concave log density that follows a Gaussian's at its draws can only fall away beyond them.
     * So a sampler would find nothing that those draws miss, in either posterior. */
    bool suffices = exact || (reference->normality == BC_GAUSSIAN && reference->unimodal);
    reference->source = suffices ? &bc_laplace_source : &bc_sampler_source;
    BC_TRY(bc_has_flat_direction(data, posterior, &reference->flat, error));
    reference->doubt = reference->flat && !exact ? BC_DOUBT_IMPROPER : reference->doubt;
    return BC_OK;
}
