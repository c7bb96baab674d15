#include "core/model/families/layout.h"

#include <math.h>

#define LOG_DISPERSION_PRIOR_SD 2.5

bc_status bc_allocate_parameters(bc_model *model, size_t dimension, const char *remedy,
                                 bc_arena *arena, bc_error *error) {
    int most = model->family->distribution ? BC_MAX_DIMENSION : BC_MAX_PARAMETERS;
    if (dimension > (size_t)most) {
        return BC_FAIL(error, BC_ERR_LIMIT,
                       "This %s model has %zu parameters, and the limit is %d. %s",
                       model->family->name, dimension, most, remedy);
    }
    model->dimension = dimension;
    model->parameters = BC_NEW(arena, bc_parameter, dimension);
    return bc_arena_status(arena, error);
}

bc_parameter bc_dispersion_parameter(double unit) {
    return (bc_parameter){
        .prior_sd = LOG_DISPERSION_PRIOR_SD, .shift = log(unit), .scale = 1, .link = BC_LOG};
}
