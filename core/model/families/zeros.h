/* A family with zeros added, whose chance is the last own parameter. In a hurdle, they are the only
 * zeros, and the other family is cut off there. Otherwise they come on top of that family's own. */
#pragma once

#include "core/model/families/distribution.h"

void bc_zeros_start(const bc_model *model, const bc_rows *sample, double *constants);
void bc_zeros_values(const bc_outcomes *outcomes, double *out);
void bc_zeros_add_sums(const bc_outcomes *outcomes, double *sums);
void bc_zeros_derivatives(const bc_outcomes *outcomes, const bc_row_derivatives *out);
void bc_zeros_mean(const bc_outcomes *outcomes, double *mean);
void bc_zeros_write_density(const bc_model *model, bc_density_writer *writer);
double bc_zeros_simulate(const bc_model *model, const bc_rows *rows, size_t index,
                         const double *theta, double mean, bc_random *random);

#define BC_HURDLE_PARAMETER                                                                        \
    { "hu", BC_LOGIT, .prior_sd = 2.5 }
#define BC_INFLATION_PARAMETER                                                                     \
    { "zi", BC_LOGIT, .prior_sd = 2.5 }

/* For the bc_distribution, and then for its bc_family. */
#define BC_WITH_ZEROS(family, parameters)                                                          \
    .rest = (family), .own = (parameters), .own_count = BC_COUNT(parameters),                      \
    .hoists_constants = true, .spare_arrays = BC_CHUNK_DRAWS * (1 + BC_COUNT(parameters)),         \
    .write_density = bc_zeros_write_density, .start = bc_zeros_start, .values = bc_zeros_values,   \
    .add_sums = bc_zeros_add_sums, .derivatives = bc_zeros_derivatives, .mean = bc_zeros_mean
#define BC_ZEROS_REGRESSION(of)                                                                    \
    BC_REGRESSION(of), .takes_offset = true, .simulate = bc_zeros_simulate
