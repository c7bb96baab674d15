/* Draws from the Laplace approximation, for a posterior that is as good as Gaussian. */
#include "core/select/source.h"

#include "core/infer/rwmh.h"

#include <cblas.h>
#include <math.h>

/* With fewer rows than this for each draw, the exact target costs little beside the solver. */
enum { TAYLOR_ROWS_A_DRAW = 150, MOST_EVIDENCE = 128 };

/* A hundredth of what is still good. */
static const double negligible_kl = 1e-3;

/* A coreset that has lost a direction has draws far outside the posterior, which would outweigh all
 * others. They keep their direction, at no more than twice a typical distance. */
static void copy_within_reach(const bc_laplace *posterior, const bc_evidence *evidence,
                              double *thetas) {
    size_t d = posterior->dimension;
    for (size_t s = 0; s < evidence->count; s++) {
        double *z = thetas + s * d;
        double distance = sqrt(bc_laplace_distance(posterior, evidence->thetas + s * d, z));
        double shrink = fmin(1, 2 * sqrt(d) / distance);
        for (size_t j = 0; j < d; j++) {
            z[j] *= shrink;
        }
        bc_laplace_point(posterior, z, z);
    }
}

static bc_status train(const bc_reference *reference, const bc_training *training, bc_arena *arena,
                       bc_training_draws *out, bc_error *error) {
    const bc_data *data = reference->data;
    const bc_laplace *posterior = reference->posterior;
    size_t count = training->draws + (training->evidence ? training->evidence->count : 0);
    bc_draws draws = bc_draws_new(arena, data->model, count);
    BC_TRY(bc_arena_status(arena, error));
    *out = (bc_training_draws){.count = count, .thetas = draws.thetas};
    if (training->evidence) {
        copy_within_reach(posterior, training->evidence,
                          draws.thetas + training->draws * posterior->dimension);
    }
    if (training->method == BC_DRAWS_BY_RWMH) {
        BC_TRY(bc_rwmh_draw(data, posterior, training->seed, training->draws, draws.thetas, error));
    } else {
        bc_random random = bc_random_stream(training->seed, "training draws", 0);
        bc_laplace_draw(posterior, &random, training->draws, draws.thetas);
    }
    out->near_gaussian = reference->doubt == BC_NO_DOUBT &&
                         reference->normality != BC_NOT_GAUSSIAN &&
                         pow(reference->laplace_error, 2) / 2 < training->taylor_kl &&
                         (size_t)bc_data_count(data) > TAYLOR_ROWS_A_DRAW * count;
    if (out->near_gaussian || (training->method == BC_DRAWS_BY_RWMH && !training->evidence)) {
        return BC_OK;
    }
    out->log_likelihoods = draws.sums;
    return bc_draws_pull_in(training->stand_in ? training->stand_in : data, posterior, &draws,
                            error);
}

/* As bc_held_out_kl, at draws from the coreset's Gaussian, which find directions that it has lost.
 */
static bc_status kl_under_coreset(const bc_reference *reference, const bc_data *coreset,
                                  uint64_t attempt, bc_arena *arena, bc_quality *quality,
                                  double *kl, bc_error *error) {
    size_t count = reference->draws.count;
    bc_evidence *found = &quality->evidence;
    *found = bc_evidence_new(arena, coreset->model, count);
    bc_draws draws = {count, found->thetas, BC_NEW(arena, double, count),
                      BC_NEW(arena, double, count)};
    BC_TRY(bc_arena_status(arena, error));
    bc_random random = bc_random_stream(reference->seed, "coreset posterior", attempt);
    if (reference->at_bulk) {
        bc_laplace_draw(reference->at_bulk, &random, count, draws.thetas);
        BC_TRY(bc_log_likelihood_sums(coreset, draws.thetas, count, draws.sums, error));
    } else {
        bc_laplace_draw(quality->posterior, &random, count, draws.thetas);
        BC_TRY(bc_draws_pull_in(coreset, quality->posterior, &draws, error));
    }
    BC_TRY(bc_log_likelihood_sums(reference->data, draws.thetas, count, found->log_likelihoods,
                                  error));
    double mean = 0;
    for (size_t s = 0; s < count; s++) {
        found->errors[s] = found->log_likelihoods[s] - draws.sums[s];
        mean += found->errors[s] / (double)count;
    }
    for (size_t s = 0; s < count && isfinite(mean); s++) {
        found->errors[s] -= mean;
    }
    found->count = count;
    *kl = bc_variance(found->errors, count) / 2;
    return BC_OK;
}

/* Two Gaussians this close put their draws in the same places, so the coreset's would only repeat
 * the held-out ones. On a long table that is worth a pass. */
static bool held_out_draws_suffice(const bc_reference *reference, double kl) {
    return bc_is_long(reference->data) && !reference->steep &&
           reference->normality == BC_GAUSSIAN && kl < negligible_kl;
}

/* The held-out draws chose a corrected coreset's size, so it needs new ones, unless a sampler's
 * follow. */
static bc_status check_corrected(const bc_reference *reference, const bc_data *coreset,
                                 uint64_t attempt, bc_arena *arena, bc_quality *quality,
                                 bc_error *error) {
    quality->posterior = reference->posterior;
    BC_TRY(bc_held_out_kl(reference, coreset, &quality->kl, error));
    if (reference->source == &bc_laplace_source && !bc_remainder_is_exact(coreset->model) &&
        !held_out_draws_suffice(reference, quality->kl)) {
        double at_new_draws = 0;
        BC_TRY(kl_under_coreset(reference, coreset, attempt, arena, quality, &at_new_draws, error));
        quality->kl = fmax(at_new_draws, (quality->kl + at_new_draws) / 2);
    }
    return BC_OK;
}

/* The larger of the closed form between the two Gaussians, and the mean of the estimates at draws
 * from each. */
static bc_status check(const bc_reference *reference, const bc_data *coreset, uint64_t attempt,
                       bc_arena *arena, bc_quality *quality, bc_error *error) {
    const bc_laplace *full = reference->posterior;
    bc_laplace *own = BC_NEW(arena, bc_laplace, 1);
    BC_TRY(bc_arena_status(arena, error));
    quality->check = BC_CHECK_LAPLACE;
    if (bc_has_reference_mode(reference, coreset)) {
        return check_corrected(reference, coreset, attempt, arena, quality, error);
    }
    bc_status status = bc_laplace_fit(coreset, full->mode, reference->seed, arena, own, error);
    if (status == BC_ERR_NUMERIC || (status == BC_OK && !own->proper)) {
        quality->kl = INFINITY;
        return BC_OK;
    }
    BC_TRY(status);
    quality->posterior = own;
    double forward = 0, backward = 0, under_full = 0, under_coreset = 0;
    BC_TRY(bc_laplace_kl(full, own, &forward, error));
    BC_TRY(bc_laplace_kl(own, full, &backward, error));
    BC_TRY(bc_held_out_kl(reference, coreset, &under_full, error));
    double gaussian = isfinite(forward + backward) ? (forward + backward) / 2 : INFINITY;
    quality->kl = fmax(gaussian, under_full);
    /* Later attempts are compared with each other, and learn from their draws. */
    if (attempt == 0 && held_out_draws_suffice(reference, quality->kl)) {
        return BC_OK;
    }
    BC_TRY(kl_under_coreset(reference, coreset, attempt, arena, quality, &under_coreset, error));
    quality->kl = fmax(gaussian, (under_full + under_coreset) / 2);
    return BC_OK;
}

const bc_source bc_laplace_source = {
    .train = train, .check = check, .most_evidence = MOST_EVIDENCE};
