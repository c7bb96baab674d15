#include "core/select/quality.h"

#include "core/select/selector.h"

#include <cblas.h>
#include <math.h>

enum { FEW_DRAWS = 32, MANY_DRAWS = 128, ROWS_FOR_FEW_DRAWS = 200000, STAND_IN_ROWS = 30000 };

/* Past this, a coreset is poor however rough the estimate. */
static const double hopeless_kl = 30;
/* Below this, the two likelihoods are one function, whatever the posterior's shape. */
static const double identical_kl = 1e-6;
static const double most_gap_sd = 3;

static size_t check_draws(const bc_data *data) {
    return bc_data_count(data) > ROWS_FOR_FEW_DRAWS ? FEW_DRAWS : MANY_DRAWS;
}

size_t bc_training_columns(const bc_model *model) {
    return model->width - bc_max(model->width / 4, 2);
}

/* The last columns, because neighbouring draws of a chain are alike. */
static bc_status hold_out_columns(bc_reference *reference, bc_arena *arena, bc_error *error) {
    const bc_model *model = reference->data->model;
    size_t first = bc_training_columns(model);
    bc_draws *draws = &reference->draws;
    *draws = bc_draws_new(arena, model, model->width - first);
    BC_TRY(bc_arena_status(arena, error));
    for (size_t s = 0; s < draws->count; s++) {
        draws->thetas[s] = (double)(first + s);
    }
    reference->doubt = BC_DOUBT_ONE_SIDED;
    return bc_log_likelihood_sums(reference->data, draws->thetas, draws->count, draws->sums, error);
}

/* σ is below 1e-11 of the fitted values, so residuals have too few digits to compare. */
static bool fits_exactly(const bc_model *model, const bc_laplace *posterior) {
    if (model->family->response != BC_RESPONSE_REAL) {
        return false;
    }
    double signal = 0;
    for (size_t j = 0; j < model->term_count; j++) {
        /* Σ w x² β² / σ² */
        double curvature = posterior->likelihood.curvature[j * model->dimension + j];
        signal += curvature * posterior->mode[j] * posterior->mode[j];
    }
    return signal / model->total_weight > 1e22;
}

bc_status bc_reference_fit(const bc_data *data, uint64_t seed, bc_arena *arena,
                           bc_reference *reference, bc_error *error) {
    const bc_model *model = data->model;
    *reference = (bc_reference){.data = data, .seed = seed};
    if (model->family->input == BC_INPUT_DRAWS) {
        return hold_out_columns(reference, arena, error);
    }
    bc_laplace *posterior = BC_NEW(arena, bc_laplace, 1);
    bc_draws *draws = &reference->draws;
    *draws = bc_draws_new(arena, model, check_draws(data));
    BC_TRY(bc_arena_status(arena, error));
    bc_progress(data->runtime, "laplace", 0);
    BC_TRY(bc_laplace_fit(data, NULL, seed, arena, posterior, error));
    reference->posterior = posterior;

    bc_progress(data->runtime, "check", 0.15);
    bc_random random = bc_random_stream(seed, "full posterior", 0);
    bc_laplace_draw(posterior, &random, draws->count, draws->thetas);
    BC_TRY(bc_draws_tame(data, posterior, draws, error));
    reference->gap_sd = sqrt(bc_variance(draws->gaps, draws->count));
    reference->doubt = fits_exactly(model, posterior)    ? BC_DOUBT_EXACT_FIT
                       : !posterior->proper              ? BC_DOUBT_NO_MODE
                       : reference->gap_sd > most_gap_sd ? BC_DOUBT_NOT_GAUSSIAN
                                                         : BC_NO_DOUBT;
    return BC_OK;
}

/* Half the variance of all rows' log-likelihood less the coreset's, at the full posterior's draws.
 */
static bc_status error_under_full(const bc_reference *reference, const bc_data *coreset, double *kl,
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

/* The same at draws from the coreset's posterior, which find the directions that it has lost. */
static bc_status error_under_coreset(const bc_reference *reference, const bc_data *coreset,
                                     uint64_t attempt, bc_arena *arena, bc_quality *quality,
                                     double *kl, bc_error *error) {
    size_t count = reference->draws.count;
    bc_draws *draws = &quality->draws;
    *draws = bc_draws_new(arena, coreset->model, count);
    double *own = BC_NEW(arena, double, count);
    BC_TRY(bc_arena_status(arena, error));
    bc_random random = bc_random_stream(reference->seed, "coreset posterior", attempt);
    bc_laplace_draw(quality->posterior, &random, count, draws->thetas);
    BC_TRY(bc_draws_tame(coreset, quality->posterior, draws, error));
    cblas_dcopy((int)count, draws->sums, 1, own, 1);
    BC_TRY(bc_log_likelihood_sums(reference->data, draws->thetas, count, draws->sums, error));
    cblas_daxpy((int)count, -1, own, 1, draws->sums, 1);
    *kl = bc_variance(draws->sums, count) / 2;
    return BC_OK;
}

static bc_status compare_posteriors(const bc_reference *reference, const bc_data *coreset,
                                    uint64_t attempt, bc_arena *arena, bc_quality *quality,
                                    bc_error *error) {
    bc_laplace *posterior = BC_NEW(arena, bc_laplace, 1);
    BC_TRY(bc_arena_status(arena, error));
    bc_status status = bc_laplace_fit(coreset, reference->posterior->mode, reference->seed, arena,
                                      posterior, error);
    if (status == BC_ERR_NUMERIC || (status == BC_OK && !posterior->proper)) {
        quality->kl = INFINITY;
        return BC_OK;
    }
    BC_TRY(status);
    quality->posterior = posterior;
    double forward = 0, backward = 0, under_coreset = 0;
    BC_TRY(bc_laplace_kl(reference->posterior, posterior, &forward, error));
    BC_TRY(bc_laplace_kl(posterior, reference->posterior, &backward, error));
    BC_TRY(error_under_coreset(reference, coreset, attempt, arena, quality, &under_coreset, error));
    double gaussian = isfinite(forward + backward) ? (forward + backward) / 2 : INFINITY;
    quality->kl = fmax(gaussian, (quality->kl + under_coreset) / 2);
    return BC_OK;
}

static bc_verdict verdict_of(bc_doubt doubt, double kl) {
    switch (doubt) {
    case BC_NO_DOUBT:
        return bc_verdict_of(kl);
    case BC_DOUBT_ONE_SIDED:
        return bc_verdict_of(kl) != BC_POOR ? BC_UNVERIFIED : BC_POOR;
    case BC_DOUBT_NOT_GAUSSIAN:
        return kl <= hopeless_kl ? BC_UNVERIFIED : BC_POOR;
    default:
        return BC_UNVERIFIED;
    }
}

bc_status bc_quality_check(const bc_reference *reference, const bc_rows *coreset, uint64_t attempt,
                           bc_arena *arena, bc_quality *quality, bc_error *error) {
    bc_data data = bc_data_of_rows(reference->data, coreset);
    *quality = (bc_quality){0};
    BC_TRY(error_under_full(reference, &data, &quality->kl, error));
    if (reference->posterior) {
        BC_TRY(compare_posteriors(reference, &data, attempt, arena, quality, error));
    }
    bool identical = reference->doubt == BC_DOUBT_NOT_GAUSSIAN && quality->kl <= identical_kl;
    quality->doubt = identical ? BC_NO_DOUBT : reference->doubt;
    quality->verdict = verdict_of(quality->doubt, quality->kl);
    return BC_OK;
}

/* The uniform sample's KL is only for comparison. So at that sample's own draws, one 100 times as
 * large may stand in for all rows, which saves a pass. */
static bool can_stand_in(const bc_reference *reference, size_t size) {
    return 100 * size <= STAND_IN_ROWS && bc_data_count(reference->data) > ROWS_FOR_FEW_DRAWS &&
           reference->posterior && !reference->data->model->spec->weights;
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
    BC_TRY(bc_quality_check(&cheaper, &sample.rows, 0, &scratch, &quality, error));
    *kl = quality.kl;
    return BC_OK;
}

size_t bc_quality_memory(const bc_model *model) {
    /* Beside the fit in progress: the full posterior, the best coreset's and the last one's. */
    size_t d = model->dimension;
    return bc_laplace_memory(model) + 3 * sizeof(double) * d * (3 * d + MANY_DRAWS);
}
