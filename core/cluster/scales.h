/* What a sample says about each column's position and size. All of it follows a change of units,
 * and ignores a few outliers. */
#pragma once

#include "core/cluster/assignment.h"
#include "core/model/data.h"

typedef struct {
    double *medians;
    double *spreads;     /* positive: the standard deviation, were the column normal */
    double *resolutions; /* the step of the grid that all values lie on, or 0 */
} bc_scales;

bc_status bc_scales_measure(const bc_data *sample, bc_arena *arena, bc_scales *scales,
                            bc_error *error);
/* A positive guess at the variance within a cluster: that of the median cell. */
bc_status bc_scales_within(const bc_data *sample, const bc_scales *scales, const bc_kernels *cells,
                           double *variances, bc_error *error);
/* Coarsens the resolution of each column that is all but a linear function of those before it, such
 * as a total. A full covariance would be singular, held up only by the prior, and the heavier a
 * cluster the thinner it could be: that rewards merging. `within` has the variances from above. */
bc_status bc_scales_blur_redundant(const bc_data *sample, const bc_kernels *cells,
                                   const double *within, bc_scales *scales, bc_error *error);
