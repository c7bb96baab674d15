/* Distributions in which η only shifts the response or, if that is positive, its log. They have one
 * own parameter, whose predictor is φ, and they can be censored and truncated. */
#pragma once

#include "core/model/families/tails.h"

/* Rows at one draw. A residual is y - η, or log y - η. */
typedef struct {
    size_t count;
    const double *values;
    const double *phi; /* one for all the rows, unless it `varies` */
    bool varies;
} bc_residuals;

/* Each function sets the derivatives in η and φ too, unless out->slopes is NULL. */
typedef struct bc_location {
    /* The log density of a residual. */
    void (*density)(const bc_residuals *residuals, const bc_row_derivatives *out);
    /* The log chance on a side of one. */
    void (*tails)(const bc_residuals *residuals, const double *sides,
                  const bc_row_derivatives *out);
    /* The same in the expression language, where %s is y or another bound. */
    const char *log_below, *log_above;
} bc_location;

/* For a bc_distribution that has a `location`. */
void bc_location_values(const bc_outcomes *outcomes, double *out);
void bc_location_derivatives(const bc_outcomes *outcomes, const bc_row_derivatives *out);
void bc_location_write_density(const bc_model *model, bc_density_writer *writer);

#define BC_LOCATION(of)                                                                            \
    .location = (of), .hoists_constants = true, .write_density = bc_location_write_density,        \
    .values = bc_location_values, .derivatives = bc_location_derivatives

/* The weighted mean and standard deviation of a positive response's log, less its offset. */
void bc_log_moments(const bc_model *model, const bc_rows *sample, double *mean, double *sd);
/* log of the weighted mean of exp(power · that), over `power`. `mean` is from the first. */
double bc_log_power_mean(const bc_model *model, const bc_rows *sample, double mean, double power);
