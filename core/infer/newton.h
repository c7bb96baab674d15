/* Damped Newton ascent of a log posterior. The marginal parameters of a model with groups stay
 * where they are, with a gradient of 0 and a curvature of 1. */
#pragma once

#include "core/linalg/factor.h"
#include "core/model/evaluate.h"

typedef struct {
    double *theta;           /* the last point evaluated */
    bc_expansion likelihood; /* there */
    bc_expansion posterior;  /* the value is -inf unless every derivative is finite */
    bc_factor factor;        /* of the curvature, made positive if it was not */
    double ridge;            /* what that took, as a share of its diagonal */
    double *step;            /* from theta to the mode of the quadratic there */
    double decrement;        /* gradient · step: twice the gain that the step promises */
    bool positive;           /* the curvature is, at least to rounding where a prior holds it */
    bool lacks_digits;       /* after a climb: in some direction, that rounding is all there is */
    bool converged;
} bc_newton;

/* The derivatives at θ and, where they are finite, the step. */
bc_status bc_newton_at(const bc_data *data, const double *theta, bc_arena *arena, bc_newton *newton,
                       bc_error *error);
/* Stops when the mode is exact, or earlier once the curvature that is still to change is worth
 * less than `tolerance` nats of KL. BC_ERR_NUMERIC if the posterior is not finite at `start`. */
bc_status bc_newton_climb(const bc_data *data, const double *start, double tolerance,
                          bc_arena *arena, bc_newton *newton, bc_error *error);
/* Takes one step from θ with a curvature found elsewhere, for the price of a gradient. Sets the log
 * posterior from before the step, and the step's decrement. */
bc_status bc_newton_step_with(const bc_data *data, const bc_factor *factor, double *theta,
                              double *value, double *decrement, bc_error *error);
