/* Damped Newton ascent of a log posterior. */
#pragma once

#include "core/model/evaluate.h"

typedef struct {
    size_t dimension;
    double *theta;             /* the last point evaluated */
    bc_derivatives likelihood; /* there */
    bc_derivatives posterior;
    double *factor; /* L, column-major, with L Lᵀ = the curvature, made positive if it was not */
    double *step;   /* from theta to the mode of the quadratic there */
    double decrement; /* gradient · step: twice the gain that the step promises */
    bool positive;    /* the curvature is, at least to rounding where a prior holds it */
    bool converged;
} bc_newton;

/* Stops when the mode is exact, or earlier once the curvature that is still to change is worth
 * less than `tolerance` nats of KL. BC_ERR_NUMERIC if the posterior is not finite at `start`. */
bc_status bc_newton_climb(const bc_data *data, const double *start, double tolerance,
                          bc_arena *arena, bc_newton *newton, bc_error *error);
