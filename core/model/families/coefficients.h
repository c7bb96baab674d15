/* The names, units and default priors of a regression's coefficients and groups. */
#pragma once

#include "core/model/model.h"

/* A predictor, in the data's units, is shift + scale · η. */
typedef struct {
    const char *prefix; /* of its parameters' names, such as "zi/" */
    double shift, scale;
    double prior_mean, prior_sd; /* of its intercept */
} bc_predictor_units;

/* One parameter for each term of the list, from θ[first] on. */
bc_status bc_lay_out_coefficients(bc_model *model, const bc_term_list *list,
                                  const bc_predictor_units *units, size_t first, bc_arena *arena,
                                  bc_error *error);
/* The parameters of all groups. There are `units` for each predictor. A failure marks the arena. */
void bc_lay_out_groups(bc_model *model, const bc_predictor_units *units, bc_arena *arena);
