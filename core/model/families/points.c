/* Numeric columns with no likelihood and no parameters. */
#include "core/model/model.h"

static bc_status layout(bc_model *model, bc_arena *arena, bc_error *error) {
    model->parameters = BC_NEW(arena, bc_parameter, 0);
    return bc_arena_status(arena, error);
}

const bc_family bc_points_family = {.name = "points", .input = BC_INPUT_COLUMNS, .layout = layout};
