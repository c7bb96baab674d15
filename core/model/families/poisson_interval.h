/* The central 90% interval of an equal mixture of Poisson distributions, with no simulation. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Each bound is the least count that has 5% or 95% of the mass at or below it. False if the means
 * are so large or so far apart that simulating is quicker. `work` has room for `count` doubles. */
bool bc_poisson_mixture_interval(const double *means, size_t count, double *work, double bounds[2]);
