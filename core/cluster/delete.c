/* A delete hands a cluster's rows to all the others, which takes a few full-batch steps to judge.
 */
#include "core/cluster/ascent.h"
#include "core/cluster/search.h"

#include <math.h>

enum { MOST_TRIES = 3, MOST_LEAPS = 6 };

/* The nats for each of its rows that the other clusters can be hoped to win back by moving. */
static const double RECOVERY = 0.5;

/* Gives up when the steps that are left could not close the gap at the present pace. */
static bc_status refit_without(bc_search *search, size_t k, bc_mixture *trial, bc_error *error) {
    double target = search->mixture->elbo + bc_search_noise(search);
    bc_mixture_copy(trial, search->mixture);
    bc_mixture_moments(trial, k)[0] = 0;
    bc_mixture_sort(trial);
    BC_TRY(bc_mixture_optimise(trial, search->data->runtime, error));
    BC_SCRATCH(scratch);
    bc_ascent ascent;
    BC_TRY(bc_ascent_new(trial, &scratch, &ascent, error));
    BC_TRY(bc_full_step(search->data, trial, error));
    for (int left = MOST_LEAPS; left-- > 0 && trial->elbo <= target;) {
        double previous = trial->elbo;
        for (int i = 0; i < BC_STEPS_A_LEAP && trial->elbo <= target; i++) {
            BC_TRY(bc_ascent_step(&ascent, search->data, trial, error));
            BC_TRY(bc_search_tidy(search, trial, error));
        }
        if (trial->elbo + left * (trial->elbo - previous) < target) {
            break;
        }
    }
    return BC_OK;
}

bc_status bc_try_deletes(bc_search *search, double *removal_gains, size_t *accepted,
                         bc_error *error) {
    bc_mixture *mixture = search->mixture, trial;
    BC_SCRATCH(scratch);
    BC_TRY(bc_mixture_new(&mixture->prior, mixture->count, &scratch, &trial, error));
    for (int tries = 0; tries < MOST_TRIES && mixture->count > 1; tries++) {
        size_t best = 0;
        for (size_t k = 1; k < mixture->count; k++) {
            best = removal_gains[k] > removal_gains[best] ? k : best;
        }
        if (removal_gains[best] < -RECOVERY) {
            break;
        }
        removal_gains[best] = -INFINITY;
        BC_TRY(refit_without(search, best, &trial, error));
        if (trial.elbo > mixture->elbo + bc_search_noise(search)) {
            bc_mixture_copy(mixture, &trial);
            search->steps++;
            bc_search_record(search, BC_STEP_DELETE, mixture->count, mixture->elbo);
            ++*accepted;
            break;
        }
    }
    return BC_OK;
}
