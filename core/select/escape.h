/* Whether a sampler could leave a corrected coreset's posterior. Its remainder may be indefinite,
 * so the density can rise again, without bound, behind a pass that no short run crosses. */
#pragma once

#include "core/infer/laplace.h"
#include "core/model/evaluate.h"

/* Follows ridges of the coreset's posterior outward from the mode of `own`, its Laplace
 * approximation. `*barrier` is the least fall in log density, in nats, on a way to a place that
 * all rows rule out. It is infinite if there is none, and then all rows are seldom read. */
bc_status bc_escape_barrier(const bc_data *all_rows, const bc_data *coreset, const bc_laplace *own,
                            uint64_t seed, double *barrier, bc_error *error);
/* What that adds to the KL of a long run. */
double bc_escape_kl(double barrier);
