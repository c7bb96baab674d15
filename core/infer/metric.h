/* A sampler's metric: an upper triangular `root`, row-major, whose root · rootᵀ is its guess at the
 * posterior's covariance. In the coordinates root⁻¹ · θ the posterior is nearly a unit sphere. */
#pragma once

#include "core/base/arena.h"

/* theta += scale · root · z. */
void bc_metric_move(const double *root, size_t dimension, double scale, const double *z,
                    double *theta);
/* force = rootᵀ · gradient: the gradient with respect to z. */
void bc_metric_force(const double *root, size_t dimension, const double *gradient, double *force);

/* Corrects the shape of `root`, and its volume if asked, from `count` successive draws, which it
 * overwrites. It moves only as far as the two halves of the draws agree, so noise leaves a good
 * metric alone, however the draws are correlated. Returns whether `root` changed. */
bool bc_metric_adapt(double *root, size_t dimension, bool with_volume, double *thetas, size_t count,
                     double *work);
/* Doubles of `work`. */
size_t bc_metric_work(size_t dimension);
