/* A model's log density over all of its rows, for tests of priors and custom models. */
#pragma once

#include "tests/support/tables.h"

enum { DENSITY_MOST_PARAMETERS = 64 };

typedef struct {
    double value, gradient[DENSITY_MOST_PARAMETERS];
    double curvature[DENSITY_MOST_PARAMETERS * DENSITY_MOST_PARAMETERS];
} log_density;

/* The log-likelihood plus the log prior. */
log_density log_density_at(const bc_data *data, const double *theta);
/* Its gradient and curvature against central differences, but for the curvature in marginal
 * parameters. `what` names the case in a failure. */
void assert_density_derivatives(const bc_data *data, const double *theta, const char *what);

/* A custom model. `parameters` must live as long. */
bc_model_spec custom_spec(const bc_custom_parameter *parameters, size_t count,
                          const char *log_likelihood);
