/* The Laplace approximation: a Gaussian at the posterior's mode, with its curvature. */
#pragma once

#include "core/model/evaluate.h"

/* Matrices are dimension × dimension and row-major. */
typedef struct {
    size_t dimension;
    double *mode;
    double *precision;
    double *root;              /* upper triangular, with covariance = root · rootᵀ */
    double log_posterior;      /* at the mode */
    bc_derivatives likelihood; /* of the log-likelihood alone, at `expanded_at` */
    double *expanded_at;       /* the last point that Newton's method evaluated, beside the mode */
    bool proper;               /* Newton's method converged, with positive curvature */
} bc_laplace;

/* Damped Newton steps from `start`, or if that is NULL from the family's start on a subsample.
 * Finding no proper mode is not a failure; a posterior that is not finite at the start is. */
bc_status bc_laplace_fit(const bc_data *data, const double *start, uint64_t seed, bc_arena *arena,
                         bc_laplace *laplace, bc_error *error);

/* About how many bytes a fit needs. */
size_t bc_laplace_memory(const bc_model *model);

/* theta = mode + root · z. */
void bc_laplace_point(const bc_laplace *laplace, const double *z, double *theta);
/* The inverse: sets z, and gives ‖z‖². */
double bc_laplace_distance(const bc_laplace *laplace, const double *theta, double *z);
/* `count` draws, one after another in `thetas`. */
void bc_laplace_draw(const bc_laplace *laplace, bc_random *random, size_t count, double *thetas);

/* KL(from ‖ to), in nats. */
bc_status bc_laplace_kl(const bc_laplace *from, const bc_laplace *to, double *kl, bc_error *error);

/* The values of model->names at the mode, and their standard deviations by the delta method. */
bc_status bc_laplace_report(const bc_model *model, const bc_laplace *laplace, double *means,
                            double *sds, bc_error *error);

/* For a task's input. The unpacked copy belongs to `arena`. */
void bc_laplace_pack(const bc_laplace *laplace, bc_buffer *packed);
bc_status bc_laplace_unpack(bc_reader *packed, bc_arena *arena, bc_laplace *laplace,
                            bc_error *error);
