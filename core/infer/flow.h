/* How each coordinate moves between a trajectory's kicks. One that is nearly standard normal about
 * some centre follows that density's exact flow, a rotation, and is kicked only by the difference
 * from it (Shahbaba and others 2014). So the step need not shrink as parameters are added. Any
 * other drifts in a straight line, which holds no chain back from a long tail. */
#pragma once

#include "core/base/arena.h"

enum { BC_FLOW_DRAWS = 32 };

/* The coordinates past `adapted` always rotate, about 0. */
typedef struct {
    size_t dimension, adapted, drifting;
    bool skewed;              /* some coordinate was seen to be far from normal */
    double *center, *rotates; /* [adapted]; the second holds 0 or 1 */
    size_t observed;
    double *thetas, *gradients; /* [BC_FLOW_DRAWS × adapted] */
} bc_flow;

bc_flow bc_flow_new(bc_arena *arena, size_t dimension, size_t adapted);
void bc_flow_observe(bc_flow *flow, const double *theta, const double *gradient);
/* Chooses from what was observed, and forgets it. The coordinates are root⁻¹ (θ - origin). */
void bc_flow_choose(bc_flow *flow, const double *root, const double *origin);

/* Turns a gradient into the force that the flow leaves to the kicks. */
void bc_flow_subtract(const bc_flow *flow, const double *position, double *force);
void bc_flow_move(const bc_flow *flow, double time, double *position, double *momentum);
