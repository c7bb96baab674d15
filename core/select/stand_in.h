/* A corrected sample that stands in for all rows at a selector's draws. Far from a Gaussian those
 * take several passes, which on a long table cost more than all else. No check uses it. */
#pragma once

#include "core/select/reference.h"

typedef struct {
    bc_arena arena;
    bc_rows rows;
    bc_data data;
    bool tried, usable;
} bc_stand_in;

/* The rows that it would have, or 0 if so few draws need none. */
size_t bc_stand_in_size(const bc_model *model, size_t draws);
/* Builds it at the first need. `*data` is NULL if there is no need, or if at the held-out draws it
 * is not far closer than `goal_kl`. */
bc_status bc_stand_in_for(const bc_reference *reference, size_t draws, double goal_kl,
                          bc_stand_in *stand_in, const bc_data **data, bc_error *error);
