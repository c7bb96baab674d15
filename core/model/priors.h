/* The priors that a user names in place of the defaults. Each is a density of the reported value.
 */
#pragma once

#include "core/model/expression/derivatives.h"
#include "core/model/model.h"

/* Newton's method cannot settle on a corner, such as a double exponential's. So whoever asks for
 * a prior's curvature gets the rounded density, and the samplers get the exact one. */
enum { BC_EXACT_PRIOR, BC_ROUNDED_PRIOR, BC_PRIOR_FORMS };

typedef struct {
    const char *text;         /* as it was written; NULL where the default holds */
    const char *distribution; /* Stan's name, such as "student_t"; or "flat" */
    double arguments[BC_MAX_ARGUMENTS - 1];
    size_t argument_count;
    /* Of u, as bc_parameter defines it, with the Jacobian of its link. */
    bc_differentiated densities[BC_PRIOR_FORMS];
} bc_prior;

struct bc_priors {
    const bc_prior *of_parameter; /* for each but the groups' effects */
};

/* Sets model->priors from its spec, and raises its work_size. */
bc_status bc_priors_compile(bc_model *model, bc_arena *arena, bc_error *error);
/* The prior that replaces the default of θ[parameter], or NULL. */
const bc_prior *bc_named_prior_of(const bc_model *model, size_t parameter);
/* Whether some prior is flat, or is a custom model's and so may be. */
bool bc_may_be_improper(const bc_model *model);
