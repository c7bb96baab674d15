/* Raising a mixture's ELBO on one set of rows. */
#pragma once

#include "core/base/random.h"
#include "core/cluster/dpmm.h"
#include "core/cluster/sweep.h"

typedef struct {
    const bc_data *data;
    const bc_dpmm_settings *settings;
    bc_mixture *mixture;
    bc_prior_freedom freedom;
    bc_random random;
    const char *stage;
    double progress_from, progress_to;

    bc_buffer trace; /* of bc_elbo_point; the caller frees it */
    size_t steps, iterations;
    bool converged;
} bc_search;

/* The most rows that a sample, or a piece of a batch, holds. */
static inline size_t bc_sample_rows(size_t dimension) {
    return bc_max(bc_min(20000, ((size_t)2 << 20) / dimension), 2000);
}

/* Adds the ELBO to the trace. An epoch counts as an iteration. */
void bc_search_record(bc_search *search, bc_step_kind kind, size_t clusters, double elbo);
/* The least gain in the ELBO that is not convergence. */
double bc_search_tolerance(const bc_search *search);
/* The least gain that is not rounding. */
double bc_search_noise(const bc_search *search);
/* After a global step: learns the prior, and sorts the clusters if that raises the ELBO. */
bc_status bc_search_tidy(const bc_search *search, bc_mixture *mixture, bc_error *error);

/* Takes full-batch steps from the moments of `trial`, and accepts it if it overtakes the mixture.
 */
bc_status bc_search_try(bc_search *search, bc_step_kind kind, bc_mixture *trial, size_t *accepted,
                        bc_error *error);

/* Stochastic steps on as many rows as there are. */
bc_status bc_svi_epoch(bc_search *search, bc_error *error);
/* Epochs until convergence. */
bc_status bc_search_plain(bc_search *search, bc_error *error);
/* Full-batch steps and moves until convergence. */
bc_status bc_search_with_moves(bc_search *search, bc_error *error);

/* The moves. Each leaves the mixture optimised, and adds the number it accepted to `accepted`. */

/* Takes a full-batch step, and merges. With none accepted, `removal_gains` says for each cluster
 * roughly what deleting it would gain a row. */
bc_status bc_try_merges(bc_search *search, double *removal_gains, size_t *accepted,
                        bc_error *error);
bc_status bc_try_deletes(bc_search *search, double *removal_gains, size_t *accepted,
                         bc_error *error);
bc_status bc_try_splits(bc_search *search, size_t *accepted, bc_error *error);
