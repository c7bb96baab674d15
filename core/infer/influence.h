/* The coefficients that their default priors decide, and not the data. */
#pragma once

#include "core/infer/laplace.h"

typedef enum {
    BC_DECIDED_BY_DATA,
    BC_COLLINEAR, /* the data fix only its sum with others */
    BC_SEPARATED, /* the likelihood goes on rising as it runs to infinity */
    BC_UNINFORMED /* the data say too little of it */
} bc_influence;

/* One for each parameter but the groups' effects. */
bc_status bc_find_influences(const bc_model *model, const bc_laplace *posterior,
                             bc_influence *influences, bc_error *error);
/* Whether a linear model has a coefficient for every row, which leaves nothing to tell sigma. */
bool bc_is_saturated(const bc_model *model);
