/* The parameters that several families have, with their default priors and reported units. */
#pragma once

#include "core/model/model.h"

/* Sets the dimension and allocates the parameters, or refuses too many. */
bc_status bc_allocate_parameters(bc_model *model, size_t dimension, const char *remedy,
                                 bc_arena *arena, bc_error *error);
/* The log of a positive value, which is reported as unit · exp(θ). */
bc_parameter bc_dispersion_parameter(double unit);
