#include "tests/core/model/log_density.h"

#include "core/model/evaluate.h"
#include "tests/support/check.h"

log_density log_density_at(const bc_data *data, const double *theta) {
    BC_SCRATCH(arena);
    assert_in_range(data->model->dimension, 1, DENSITY_MOST_PARAMETERS);
    log_density density = {0};
    size_t d = data->model->dimension;
    bc_expansion parts[2];
    bc_error error;
    assert_ok(bc_log_likelihood_expansion(data, theta, &arena, &parts[0], &error), error);
    assert_ok(bc_log_prior_expansion(data->model, theta, &arena, &parts[1], &error), error);
    for (const bc_expansion *part = parts; part < parts + 2; part++) {
        density.value += part->value;
        for (size_t j = 0; j < d; j++) {
            double unit[DENSITY_MOST_PARAMETERS] = {0};
            unit[j] = 1;
            density.gradient[j] += part->gradient[j];
            bc_symmetric_add_product(&part->curvature, 1, unit, density.curvature + j * d);
        }
    }
    return density;
}

static void assert_slope(double exact, double rise, double run, const char *what) {
    if (!(fabs(exact - rise / run) <= 2e-6 * fmax(1, fabs(exact)))) {
        fail_msg("%s: a derivative is %.12g, and its difference %.12g", what, exact, rise / run);
    }
}

void assert_density_derivatives(const bc_data *data, const double *theta, const char *what) {
    const double step = 1e-5;
    size_t dimension = data->model->dimension;
    log_density here = log_density_at(data, theta);
    for (size_t j = 0; j < dimension; j++) {
        double moved[DENSITY_MOST_PARAMETERS];
        memcpy(moved, theta, dimension * sizeof *theta);
        moved[j] = theta[j] + step;
        log_density above = log_density_at(data, moved);
        moved[j] = theta[j] - step;
        log_density below = log_density_at(data, moved);
        assert_slope(here.gradient[j], above.value - below.value, 2 * step, what);
        const bc_parameter *parameters = data->model->parameters;
        for (size_t k = 0; k <= j && !parameters[j].marginal; k++) {
            if (parameters[k].marginal) {
                continue;
            }
            assert_slope(here.curvature[j * dimension + k], below.gradient[k] - above.gradient[k],
                         2 * step, what);
        }
    }
}

bc_model_spec custom_spec(const bc_custom_parameter *parameters, size_t count,
                          const char *log_likelihood) {
    bc_model_spec spec = default_spec("custom");
    spec.parameters = parameters;
    spec.parameter_count = count;
    spec.log_likelihood = log_likelihood;
    return spec;
}
