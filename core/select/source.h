/* A source gives a reference its draws: one file in sources/. */
#pragma once

#include "core/select/quality.h"
#include "core/select/selector.h"

typedef enum { BC_DRAWS_BY_LAPLACE, BC_DRAWS_BY_RWMH } bc_draw_method;

/* What is asked of the draws that a selector sees. */
typedef struct {
    bc_draw_method method;
    size_t draws; /* new ones */
    uint64_t seed;
    /* A Taylor expansion may stand in for the target if the terms that it leaves out are worth less
     * than this KL. */
    double taylor_kl;
    const bc_evidence *evidence; /* optional: where earlier coresets were checked */
    const bc_data *stand_in;     /* optional: for all rows, at Laplace draws */
    bool far; /* the size is free, so rows can be spent on matching far from the mode too */
} bc_training;

typedef struct {
    size_t count;
    double *thetas;
    double *log_likelihoods; /* optional: of all rows */
    double *weights;         /* optional: as a projection's */
    bool near_gaussian;      /* as a selection problem's */
} bc_training_draws;

enum { BC_MOST_EVIDENCE = 4 * BC_CHECK_EVIDENCE };

typedef struct bc_source {
    bc_status (*train)(const bc_reference *reference, const bc_training *training, bc_arena *arena,
                       bc_training_draws *draws, bc_error *error);
    /* Sets all of a zeroed `quality` but its verdict. */
    bc_status (*check)(const bc_reference *reference, const bc_data *coreset, uint64_t attempt,
                       bc_arena *arena, bc_quality *quality, bc_error *error);
    size_t most_evidence; /* the draws of earlier checks that `train` takes */
} bc_source;

extern const bc_source bc_laplace_source, bc_sampler_source, bc_matrix_source;

/* Makes the reference of a matrix of log-likelihoods. */
bc_status bc_matrix_hold_out(bc_reference *reference, bc_arena *arena, bc_error *error);
/* Whether the coreset was corrected at this reference's mode, and so has its Laplace approximation.
 */
bool bc_has_reference_mode(const bc_reference *reference, const bc_data *coreset);
/* Half the variance of all rows' log-likelihood less the coreset's, at the held-out draws. */
bc_status bc_held_out_kl(const bc_reference *reference, const bc_data *coreset, double *kl,
                         bc_error *error);
