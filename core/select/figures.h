/* Each reported parameter's mean and standard deviation, under all rows and under a coreset. */
#pragma once

#include "core/select/quality.h"

typedef struct {
    bool from_draws; /* or else from the two Laplace approximations */
    size_t count;
    bc_mean_sd *full, *coreset; /* [count], of model->names. NaN where there is none */
} bc_figures;

/* From draws where the posterior is not Gaussian: the coreset's own, weighted for all rows. A poor
 * coreset's cannot be, so a small table is sampled whole, and a large one has Laplace's figures. */
bc_status bc_figures_of(const bc_reference *reference, const bc_data *coreset,
                        const bc_quality *quality, bc_arena *arena, bc_figures *figures,
                        bc_error *error);
