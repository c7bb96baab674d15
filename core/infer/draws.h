/* Draws from a Laplace approximation, with the log-likelihood of all rows at each. */
#pragma once

#include "core/infer/laplace.h"

typedef struct {
    size_t count;
    double *thetas; /* [count × dimension] */
    double *sums;   /* the log-likelihood of all rows */
    /* The log posterior less the Gaussian's log density, both 0 at the mode. At least -10. */
    double *log_ratios;
} bc_draws;

/* A failure marks the arena. */
bc_draws bc_draws_new(bc_arena *arena, const bc_model *model, size_t count);

/* Sets the log ratios at the thetas as given. A Gaussian can reach where the posterior cannot, so
 * while a draw's is below -10, its distance to the mode is halved. The sums are where it ends. */
bc_status bc_draws_pull_in(const bc_data *data, const bc_laplace *laplace, bc_draws *draws,
                           bc_error *error);
/* The same, for draws that have their sums. */
bc_status bc_draws_pull_in_summed(const bc_data *data, const bc_laplace *laplace, bc_draws *draws,
                                  bc_error *error);

/* About the mean, over `count`. Infinite if a value is not finite. */
double bc_variance(const double *values, size_t count);
