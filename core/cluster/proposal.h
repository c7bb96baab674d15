/* Proposing how each cluster could be two. */
#pragma once

#include "core/cluster/mixture.h"
#include "core/model/data.h"

/* About how many of its rows each of `clusters` clusters is judged by. */
size_t bc_proposal_rows(size_t dimension, size_t clusters);

/* Sets a pair of kernels for each cluster, and whether the pair looks better than the cluster. */
bc_status bc_propose_splits(const bc_data *data, const bc_mixture *mixture, uint64_t seed,
                            double *children, bool *promising, bc_error *error);
