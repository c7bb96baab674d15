/* Draws from a sampler, for a posterior that is not Gaussian or could have several modes. Sampling
 * all rows is what a coreset is to save. So the sampler runs on each coreset in turn, and its draws
 * are weighted by all rows: they check that coreset, and train the next. */
#include "core/select/source.h"

#include "core/select/exploration.h"
#include "core/select/modes.h"

#include <math.h>
#include <string.h>

enum { FAR_SHARE = 5, EVIDENCE_A_RUN = 128 };

/* A point that is worse than the best by more nats than this, for each row, teaches nothing. */
static const double absurd_nats_a_row = 100;
/* A mode this many nats below the highest may hold as much mass, by being wider. */
static const double width_allowance = 3;

static bc_status add_log_priors(const bc_model *model, const double *thetas, size_t count,
                                double *values, bc_error *error) {
    BC_SCRATCH(scratch);
    double *work = BC_RESERVE(&scratch, double, model->work_size);
    BC_TRY(bc_arena_status(&scratch, error));
    for (size_t s = 0; s < count; s++) {
        values[s] += bc_log_prior(model, thetas + s * model->dimension, work);
    }
    return BC_OK;
}

/* Where the posterior has mass, errors count in nats. Further down they count as a share of the
 * drop, since such a point need only stay unlikely. Absurd points are left out. */
static bc_status weigh_draws(const bc_data *data, bc_training_draws *draws, bc_error *error) {
    size_t d = data->model->dimension, count = draws->count;
    double *heights = memcpy(draws->weights, draws->log_likelihoods, count * sizeof(double));
    BC_TRY(add_log_priors(data->model, draws->thetas, count, heights, error));
    double highest = -INFINITY;
    for (size_t s = 0; s < count; s++) {
        highest = isfinite(heights[s]) ? fmax(highest, heights[s]) : highest;
    }
    /* A Gaussian's log density has the standard deviation √(d / 2), at d / 2 below its top. */
    double bulk = highest - (double)d / 2 - 3 * sqrt((double)d / 2) - 4;
    double absurd = bulk - absurd_nats_a_row * fmax(bc_data_weight(data), 100);
    draws->count = 0;
    for (size_t s = 0; s < count; s++) {
        if (s == 0 || (isfinite(heights[s]) && heights[s] > absurd)) {
            size_t k = draws->count++;
            memmove(draws->thetas + k * d, draws->thetas + s * d, d * sizeof(double));
            draws->log_likelihoods[k] = draws->log_likelihoods[s];
            draws->weights[k] = 1 / (1 + fmax(bulk - heights[s], 0));
        }
    }
    return BC_OK;
}

static void append(bc_training_draws *draws, size_t d, const double *thetas,
                   const double *log_likelihoods, size_t count) {
    memcpy(draws->thetas + draws->count * d, thetas, count * d * sizeof(double));
    memcpy(draws->log_likelihoods + draws->count, log_likelihoods, count * sizeof(double));
    draws->count += count;
}

/* Laplace draws, far points, and all that earlier checks have seen. Fitting only the newest of
 * those would hop from one false mode to the next. */
static bc_status train(const bc_reference *reference, const bc_training *training, bc_arena *arena,
                       bc_training_draws *draws, bc_error *error) {
    const bc_data *data = reference->data;
    const bc_evidence *evidence = training->evidence;
    size_t far = training->far && !reference->unimodal ? training->draws / FAR_SHARE : 0;
    bc_training fresh = *training;
    fresh.draws -= far;
    fresh.evidence = NULL;
    bc_training_draws near;
    BC_TRY(bc_laplace_source.train(reference, &fresh, arena, &near, error));
    if (near.near_gaussian || (!evidence && far == 0)) {
        *draws = near;
        return BC_OK;
    }
    size_t d = data->model->dimension, most = near.count + far + (evidence ? evidence->count : 0);
    *draws = (bc_training_draws){.count = near.count + far,
                                 .thetas = bc_arena_alloc(arena, most, d * sizeof(double)),
                                 .log_likelihoods = BC_NEW(arena, double, most),
                                 .weights = BC_NEW(arena, double, most)};
    BC_TRY(bc_arena_status(arena, error));
    memcpy(draws->thetas, near.thetas, near.count * d * sizeof(double));
    bc_random random = bc_random_stream(training->seed, "far points", 0);
    bc_far_points(reference->posterior, &random, far, draws->thetas + near.count * d);
    size_t known = near.log_likelihoods ? near.count : 0;
    if (near.log_likelihoods) {
        memcpy(draws->log_likelihoods, near.log_likelihoods, known * sizeof(double));
    }
    BC_TRY(bc_log_likelihood_sums(data, draws->thetas + known * d, draws->count - known,
                                  draws->log_likelihoods + known, error));
    if (evidence) {
        append(draws, d, evidence->thetas, evidence->log_likelihoods, evidence->count);
    }
    return weigh_draws(data, draws, error);
}

/* One coreset's check. */
typedef struct {
    const bc_reference *reference;
    const bc_data *coreset;
    const bc_laplace *start;
    bc_random seeds;
    bc_quality *quality;
} trial;

static double usual_error(const bc_comparison *c) {
    return bc_weighted_mean_sd(c->errors, 1, c->full_weights, c->count).mean;
}

static bc_status sample_and_compare(trial *t, double flattening, bc_arena *arena, bc_comparison *c,
                                    bc_error *error) {
    const bc_data *data = t->reference->data;
    BC_SCRATCH(scratch);
    bc_exploration run;
    BC_TRY(bc_explore(t->coreset, t->start, flattening, bc_random_bits(&t->seeds), &scratch, &run,
                      error));
    if (run.drifted && flattening == 0 && !t->reference->posterior->proper) {
        t->quality->doubt = BC_DOUBT_IMPROPER;
    }
    BC_TRY(bc_compare_at_draws(data, &run.draws, bc_comparison_draws(data), arena, c, error));
    t->quality->kl = fmax(t->quality->kl, c->kl);
    t->quality->quantiles_kl = fmax(t->quality->quantiles_kl, c->quantiles_kl);
    bc_evidence seen = {.count = c->count,
                        .thetas = c->thetas,
                        .log_likelihoods = c->log_likelihoods,
                        .errors = c->errors};
    return bc_evidence_add(&t->quality->evidence, &seen, usual_error(c), EVIDENCE_A_RUN, error);
}

/* The highest log posterior of all rows that the coreset's own draws met. */
static bc_status highest_seen(const trial *t, double *highest, bc_error *error) {
    const bc_comparison *own = &t->quality->at_own_draws;
    BC_SCRATCH(scratch);
    double *heights = BC_COPY(&scratch, double, own->log_likelihoods, own->count);
    BC_TRY(bc_arena_status(&scratch, error));
    BC_TRY(add_log_priors(t->coreset->model, own->thetas, own->count, heights, error));
    *highest = t->reference->posterior->log_posterior;
    for (size_t s = 0; s < own->count; s++) {
        *highest = fmax(*highest, heights[s]);
    }
    return BC_OK;
}

/* A chain that starts at the mode may never find another, and one that starts elsewhere may never
 * leave it. Each mode's error counts by the mass that either posterior may have there. */
static bc_status check_other_modes(trial *t, bc_error *error) {
    const bc_model *model = t->coreset->model;
    BC_SCRATCH(scratch);
    bc_evidence found = bc_evidence_new(&scratch, model, (size_t)BC_MOST_MODES * BC_POINTS_A_MODE);
    double *heights = BC_NEW(&scratch, double, found.capacity);
    BC_TRY(bc_arena_status(&scratch, error));
    size_t modes = 0;
    BC_TRY(bc_find_modes(t->reference, t->coreset, bc_random_bits(&t->seeds), found.thetas, &modes,
                         error));
    size_t count = found.count = modes * BC_POINTS_A_MODE;
    BC_TRY(bc_log_likelihood_sums(t->coreset, found.thetas, count, found.errors, error));
    BC_TRY(bc_log_likelihood_sums(t->reference->data, found.thetas, count, heights, error));
    for (size_t s = 0; s < count; s++) {
        found.log_likelihoods[s] = heights[s];
        found.errors[s] = heights[s] - found.errors[s];
    }
    BC_TRY(add_log_priors(model, found.thetas, count, heights, error));
    double usual = usual_error(&t->quality->at_own_draws), highest = 0;
    BC_TRY(highest_seen(t, &highest, error));
    for (size_t s = 0; s < count; s += BC_POINTS_A_MODE) {
        double off = found.errors[s] - usual;
        double drop = highest - heights[s] + fmin(off, 0);
        double mass = fmin(exp(width_allowance - drop), 1);
        double kl = mass * fmin(off * off / 8, fabs(off) / 2);
        t->quality->other_modes_kl = fmax(t->quality->other_modes_kl, isfinite(off) ? kl : 0);
    }
    if (!model->family->multimodal) {
        t->quality->kl = fmax(t->quality->kl, t->quality->other_modes_kl);
    }
    return bc_evidence_add(&t->quality->evidence, &found, usual, count, error);
}

/* Where a Laplace approximation is no guide to the KL, it still gives the chains a start. */
static bc_status fit_start(trial *t, bc_arena *arena, bc_error *error) {
    const bc_laplace *full = t->reference->posterior;
    if (bc_has_reference_mode(t->reference, t->coreset)) {
        t->start = t->quality->posterior = full;
        return BC_OK;
    }
    bc_laplace *own = BC_NEW(arena, bc_laplace, 1);
    BC_TRY(bc_arena_status(arena, error));
    bc_status status = bc_laplace_fit(t->coreset, full->mode, 0, arena, own, error);
    t->start = status == BC_OK ? own : NULL;
    t->quality->posterior = status == BC_OK && own->proper ? own : NULL;
    t->quality->kl = status == BC_OK ? 0 : INFINITY;
    return status == BC_ERR_NUMERIC ? BC_OK : status;
}

static bool is_settled(const bc_quality *quality) {
    return bc_verdict_of(quality->kl) == BC_POOR || quality->doubt != BC_NO_DOUBT;
}

/* Each step can only raise the KL, so they end once it is poor. */
static bc_status check(const bc_reference *reference, const bc_data *coreset, uint64_t attempt,
                       bc_arena *arena, bc_quality *quality, bc_error *error) {
    trial t = {.reference = reference,
               .coreset = coreset,
               .seeds = bc_random_stream(reference->seed, "exploration", attempt),
               .quality = quality};
    if (reference->normality == BC_NOT_GAUSSIAN) {
        BC_TRY(fit_start(&t, arena, error));
    } else {
        BC_TRY(bc_laplace_source.check(reference, coreset, attempt, arena, quality, error));
        t.start = quality->posterior;
    }
    bool whole = bc_data_count(coreset) == bc_data_count(reference->data);
    bool corrected = coreset->rows->remainder != NULL;
    if (is_settled(quality) || (corrected && bc_remainder_is_exact(coreset->model)) ||
        (whole && reference->normality != BC_NOT_GAUSSIAN && quality->kl < 1e-9)) {
        return BC_OK;
    }
    quality->check = BC_CHECK_NUTS;
    quality->evidence = bc_evidence_new(arena, coreset->model, BC_CHECK_EVIDENCE);
    BC_TRY(bc_arena_status(arena, error));
    BC_TRY(sample_and_compare(&t, 0, arena, &quality->at_own_draws, error));
    /* Its own draws cannot show mass that the coreset has lost. Flattened, it reaches further. */
    double flattening = bc_flattening(coreset->model->dimension);
    if (!is_settled(quality) && flattening > 0) {
        BC_SCRATCH(scratch);
        bc_comparison wider;
        BC_TRY(sample_and_compare(&t, flattening, &scratch, &wider, error));
    }
    /* A remainder holds only around the mode, which is where its samplers start. */
    bool local = coreset->model->family->distribution && (corrected || coreset->model->pivots);
    return is_settled(quality) || reference->unimodal || local ? BC_OK
                                                               : check_other_modes(&t, error);
}

const bc_source bc_sampler_source = {
    .train = train, .check = check, .most_evidence = BC_MOST_EVIDENCE};
