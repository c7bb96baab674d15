/* The tails of a gamma distribution with the shape a and rate 1. */
#pragma once

#include <stddef.h>

/* The log chance below x[i] where sides[i] is positive, or else above it. It is NaN near the middle
 * of a distribution whose shape is above about 50,000. Unless `firsts` is NULL, it and `seconds`
 * get its derivatives in the shape. */
void bc_log_gamma_tails(const double *a, const double *x, const double *sides, size_t count,
                        double *out, double *firsts, double *seconds);
