/* Central intervals of an equal mixture of count distributions, with no simulation. Each bound is
 * the least count that has `tail`, or 1 - `tail`, of the mass at or below it. Each function gives
 * false if the counts are so large or so far apart that simulating is quicker. */
#pragma once

#include "core/model/family.h"

bool bc_poisson_mixture_interval(const bc_predictive *mixture, double tail, double bounds[2]);
/* The mixture's `own` are the shapes. */
bool bc_negative_binomial_mixture_interval(const bc_predictive *mixture, double tail,
                                           double bounds[2]);
