#include "core/cluster/search.h"

#include "core/cluster/ascent.h"

#include <math.h>

enum { ROUNDS_BETWEEN_SPLITS = 2, PRIOR_UPDATES = 2, MOST_TRIAL_LEAPS = 6 };

/* With fewer rows the prior could creep on for long, by gains in nats that decide nothing. So its
 * tolerance is at least that of this many. */
static const double FEW_ROWS = 500;
/* Of the tolerance. */
static const double NEGLIGIBLE = 0.02;

void bc_search_record(bc_search *search, bc_step_kind kind, size_t clusters, double elbo) {
    bc_elbo_point point = {kind, search->steps, clusters, elbo};
    bc_buffer_append(&search->trace, &point, sizeof point);
    search->iterations += kind == BC_STEP_EPOCH;
    /* The number of iterations is not known, and is seldom near its limit. */
    double done = search->iterations / (search->iterations + 20.0);
    bc_progress(search->data->runtime, search->stage,
                search->progress_from + done * (search->progress_to - search->progress_from));
}

double bc_search_tolerance(const bc_search *search) {
    return search->settings->tolerance * bc_data_weight(search->data);
}

double bc_search_noise(const bc_search *search) {
    return 1e-9 * bc_data_weight(search->data) * search->mixture->prior.shape.dimension;
}

bc_status bc_search_tidy(const bc_search *search, bc_mixture *mixture, bc_error *error) {
    const bc_runtime *runtime = search->data->runtime;
    const bc_prior_freedom *freedom = &search->freedom;
    /* Sorting can lose only at the truncation, whose last stick is free of charge. */
    if (mixture->count < mixture->prior.truncation ||
        bc_mixture_stick_bound(mixture, mixture->sticks.sizes, mixture->count) >=
            bc_sticks_bound(&mixture->prior, &mixture->sticks)) {
        bc_mixture_sort(mixture);
        BC_TRY(bc_mixture_optimise(mixture, runtime, error));
    }
    bool learns =
        freedom->least_variance || freedom->least_strength > 0 || freedom->most_degrees > 0;
    for (int i = 0; learns && i < PRIOR_UPDATES; i++) {
        BC_TRY(bc_mixture_learn_prior(mixture, freedom, runtime, error));
    }
    return BC_OK;
}

static size_t clusters_with_a_row(const bc_mixture *mixture) {
    size_t count = 0;
    for (size_t k = 0; k < mixture->count; k++) {
        count += bc_mixture_moments(mixture, k)[0] > 0.5;
    }
    return count;
}

/* With as many clusters as before, or a new one that has faded away, only the steps have gained. */
static bool has_come_undone(const bc_mixture *trial, const bc_mixture *before) {
    return trial->count == before->count ||
           (trial->count > before->count &&
            clusters_with_a_row(trial) == clusters_with_a_row(before));
}

/* Gives up when the leaps that are left could not close the gap at the present pace. */
bc_status bc_search_try(bc_search *search, bc_step_kind kind, bc_mixture *trial, size_t *accepted,
                        bc_error *error) {
    double target = search->mixture->elbo + bc_search_noise(search);
    BC_SCRATCH(scratch);
    bc_ascent ascent;
    BC_TRY(bc_ascent_new(trial, &scratch, &ascent, error));
    bc_mixture_sort(trial);
    BC_TRY(bc_mixture_optimise(trial, search->data->runtime, error));
    BC_TRY(bc_full_step(search->data, trial, error));
    for (int left = MOST_TRIAL_LEAPS; left-- > 0 && trial->elbo <= target;) {
        double previous = trial->elbo;
        for (int i = 0; i < BC_STEPS_A_LEAP && trial->elbo <= target; i++) {
            BC_TRY(bc_ascent_step(&ascent, search->data, trial, error));
            BC_TRY(bc_search_tidy(search, trial, error));
        }
        if (trial->elbo + left * (trial->elbo - previous) < target) {
            break;
        }
    }
    if (trial->elbo > target && !has_come_undone(trial, search->mixture)) {
        bc_mixture_copy(search->mixture, trial);
        search->steps++;
        bc_search_record(search, kind, trial->count, trial->elbo);
        ++*accepted;
    }
    return BC_OK;
}

static bool has_iterations(const bc_search *search) {
    return search->iterations < search->settings->max_iterations;
}

/* Steps up to a leap, or fewer if they stop gaining. They have settled if together they gain less
 * than the tolerance, or if one gains so little that no leap is worth a pass. */
static bc_status settle(bc_search *search, bc_ascent *ascent, size_t most, bool *settled,
                        bc_error *error) {
    bc_mixture *mixture = search->mixture;
    double tolerance = bc_search_tolerance(search), gained = 0;
    *settled = false;
    ascent->known = 0;
    for (size_t i = 1; i <= most && !*settled && has_iterations(search); i++) {
        double before = search->iterations > 0 ? mixture->elbo : -INFINITY;
        BC_TRY(bc_ascent_step(ascent, search->data, mixture, error));
        double stepped = mixture->elbo;
        BC_TRY(bc_search_tidy(search, mixture, error));
        search->steps++;
        bc_search_record(search, BC_STEP_EPOCH, mixture->count, mixture->elbo);
        gained += stepped - before;
        *settled =
            (stepped - before <= NEGLIGIBLE * tolerance ||
             (i == BC_STEPS_A_LEAP && gained <= tolerance)) &&
            mixture->elbo - stepped <= fmax(tolerance, FEW_ROWS * search->settings->tolerance);
    }
    return BC_OK;
}

/* Merges cost one pass, so they come first and often. Deletes and splits cost several, and wait
 * until merges have failed and the steps have settled or had their time. */
bc_status bc_search_with_moves(bc_search *search, bc_error *error) {
    BC_SCRATCH(scratch);
    double *removal_gains = BC_NEW(&scratch, double, search->mixture->capacity);
    bc_ascent ascent;
    BC_TRY(bc_ascent_new(search->mixture, &scratch, &ascent, error));
    size_t steps = BC_STEPS_A_LEAP, idle_rounds = 0;
    while (!search->converged) {
        bool settled;
        size_t accepted = 0;
        BC_TRY(settle(search, &ascent, steps, &settled, error));
        if (!has_iterations(search)) {
            break;
        }
        BC_TRY(bc_try_merges(search, removal_gains, &accepted, error));
        steps = accepted > 0 ? 1 : BC_STEPS_A_LEAP;
        if (accepted > 0 || (!settled && ++idle_rounds < ROUNDS_BETWEEN_SPLITS)) {
            continue;
        }
        idle_rounds = 0;
        BC_TRY(bc_try_deletes(search, removal_gains, &accepted, error));
        if (accepted == 0) {
            BC_TRY(bc_try_splits(search, &accepted, error));
        }
        search->converged = settled && accepted == 0;
    }
    return BC_OK;
}
