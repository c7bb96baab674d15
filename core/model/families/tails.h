/* The tails of the three standard distributions that serve as links and as errors. */
#pragma once

#include "core/model/elementary.h"
#include "core/model/families/distribution.h"

/* A side of a point. */
#define BC_BELOW 1.0
#define BC_ABOVE (-1.0)

/* The log chance on sides[i] of z[i], with one slope and one curvature unless `slopes` is NULL. */
void bc_log_tails(bc_law law, size_t count, const double *z, const double *sides,
                  const bc_row_derivatives *out);
/* The same on one side, and its text for an argument. */
void bc_log_tail(bc_law law, size_t count, const double *z, double side,
                 const bc_row_derivatives *out);
void bc_print_log_tail(bc_law law, double side, const char *z, bc_buffer *out);
/* The point whose lower tail has these log odds, nearly enough to start from. */
double bc_point_of_odds(bc_law law, double log_odds);

/* log(1 - eˣ) for x ≤ 0, to within a unit of rounding of the larger of it and 1. */
BC_INLINE double bc_log1m_exp(double x) {
    return bc_log(bc_one_less_exp(x));
}

/* Its slope is minus this, g, and its curvature is g (1 + g). */
BC_INLINE double bc_odds_of_log(double x) {
    return bc_exp(x) / bc_one_less_exp(x);
}
