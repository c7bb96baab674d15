/* The local step on all rows. */
#pragma once

#include "core/cluster/mixture.h"
#include "core/model/data.h"

typedef struct {
    uint64_t first, second;
} bc_cluster_pair;

/* What a sweep can also measure, for the moves. */
typedef struct {
    const bc_cluster_pair *pairs;
    size_t pair_count;
    const double *merge_losses;   /* the entropy that merging each pair would lose */
    const double *removal_losses; /* the score that would be lost without each cluster */
} bc_survey;

/* Gives centred totals (see assignment.h), in `arena`. `survey` may be NULL. */
bc_status bc_sweep(const bc_data *data, const bc_kernels *kernels, bc_survey *survey,
                   bc_arena *arena, double **totals, bc_error *error);
/* A full-batch step: a sweep, and the global step. Clusters keep their positions. */
bc_status bc_full_step(const bc_data *data, bc_mixture *mixture, bc_error *error);
