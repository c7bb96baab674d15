/* The Laplace approximation: a Gaussian at the posterior's mode, with its curvature. With group
 * terms, it is the image of a standard normal under their transport. */
#pragma once

#include "core/infer/transport.h"

/* A standard normal z becomes center + spread · z, but for the marginal parameters. */
typedef struct {
    double *center, spread;
} bc_bulk;

typedef struct {
    size_t dimension;
    double *mode;
    bc_factor factor;              /* of the curvature, at the mode's marginal parameters */
    bc_marginal marginal;          /* with a count of 0 if there are no groups */
    const bc_transport *transport; /* NULL if the factor is dense */
    double log_posterior;          /* at the mode */
    bc_expansion likelihood;       /* of the log-likelihood alone, at `expanded_at` */
    double *expanded_at; /* the last point that Newton's method evaluated, beside the mode */
    bool proper;         /* Newton's method converged, with positive curvature */
    bool lacks_digits;   /* in some direction, the curvature is mere rounding */
    bc_bulk bulk;        /* with no centre, unless bc_move_to_bulk set it */
} bc_laplace;

/* Damped Newton steps from `start`, or if that is NULL from the family's start on a subsample.
 * Finding no proper mode is not a failure; a posterior that is not finite at the start is. */
bc_status bc_laplace_fit(const bc_data *data, const double *start, uint64_t seed, bc_arena *arena,
                         bc_laplace *laplace, bc_error *error);

/* About how many bytes a fit needs. */
size_t bc_laplace_memory(const bc_model *model);

/* The θ that a standard normal z stands for. The two may be one. Gives the approximation's log
 * density there, less that at the mode. */
double bc_laplace_point(const bc_laplace *laplace, const double *z, double *theta);
/* The inverse: sets z, and gives twice the fall in log density, which for a Gaussian is ‖z‖². */
double bc_laplace_distance(const bc_laplace *laplace, const double *theta, double *z);
/* Gives what bc_laplace_point does. */
double bc_laplace_draw_one(const bc_laplace *laplace, bc_random *random, double *theta);
/* `count` draws, one after another in `thetas`. */
void bc_laplace_draw(const bc_laplace *laplace, bc_random *random, size_t count, double *thetas);

/* KL(from ‖ to), in nats. Between sparse ones, it is estimated from draws. */
bc_status bc_laplace_kl(const bc_laplace *from, const bc_laplace *to, double *kl, bc_error *error);

/* The values of model->names at the centre, and their standard deviations by the delta method. With
 * thousands of parameters, those are estimates to a few percent. */
bc_status bc_laplace_report(const bc_model *model, const bc_laplace *laplace, double *means,
                            double *sds, bc_error *error);

/* For a task's input. The unpacked copy belongs to `arena`, and has no `likelihood`. */
void bc_laplace_pack(const bc_model *model, const bc_laplace *laplace, bc_buffer *packed);
bc_status bc_laplace_unpack(const bc_model *model, bc_reader *packed, bc_arena *arena,
                            bc_laplace *laplace, bc_error *error);
