#include "core/model/families/layout.h"

#include <math.h>

#define INTERCEPT_PRIOR_SD 10.0
#define LOG_DISPERSION_PRIOR_SD 2.5

void bc_lay_out_coefficients(bc_model *model, size_t first, const char *class_name,
                             bc_arena *arena) {
    double *mix = BC_NEW(arena, double, model->term_count);
    for (size_t j = 0; mix && j < model->term_count; j++) {
        const bc_term *term = &model->terms[j];
        double scale = model->response_scale / term->scale;
        model->parameters[first + j] =
            (bc_parameter){.prior_sd = model->spec->prior_scale, .scale = scale};
        mix[j] = -term->center * scale;
        bc_strings_add(&model->names, arena, "%s%s%s", class_name ? class_name : "",
                       class_name ? "/" : "", term->name);
    }
    if (mix && model->has_intercept) {
        model->parameters[first] = (bc_parameter){.prior_sd = INTERCEPT_PRIOR_SD,
                                                  .shift = model->response_center,
                                                  .scale = model->response_scale,
                                                  .mix = mix + 1,
                                                  .mix_first = first + 1,
                                                  .mix_count = model->term_count - 1};
    }
}

bc_status bc_allocate_parameters(bc_model *model, size_t dimension, const char *remedy,
                                 bc_arena *arena, bc_error *error) {
    if (dimension > BC_MAX_PARAMETERS) {
        return BC_FAIL(error, BC_ERR_LIMIT,
                       "This %s model has %zu parameters, and the limit is %d. %s",
                       model->family->name, dimension, BC_MAX_PARAMETERS, remedy);
    }
    model->dimension = dimension;
    model->parameters = BC_NEW(arena, bc_parameter, dimension);
    return bc_arena_status(arena, error);
}

bc_parameter bc_dispersion_parameter(double unit) {
    return (bc_parameter){
        .prior_sd = LOG_DISPERSION_PRIOR_SD, .shift = log(unit), .scale = 1, .exponential = true};
}
