/* A row's vector: its log-likelihood seen at a few posterior draws. A coreset is a sparse weighted
 * sum of vectors that is close to the sum of all. */
#pragma once

#include "core/infer/laplace.h"

typedef enum {
    BC_NORM_L2, /* v[s] = (log p(row | θ_s) - its mean over s) / √length */
    BC_NORM_FISHER /* v[s] = ∂ log p(row | θ_s) / ∂θ[coordinates[s]] · √(dimension / length) */
} bc_norm;

typedef struct {
    bc_norm norm;
    size_t length;              /* of a vector: the number of draws */
    const double *thetas;       /* [length × dimension] */
    const int64_t *coordinates; /* [length], with the Fisher norm */
    /* Optional, with the L2 norm: v[s] is multiplied by weights[s]. The mean is then weighted by
     * their squares, whose sum takes the place of the length. */
    const double *weights;
} bc_projection;

/* vectors[i * length + s], unweighted, for any number of rows, on the calling thread. `work` has
 * room for bc_projection_work(model) doubles. */
void bc_project(const bc_projection *projection, const bc_model *model, const bc_rows *rows,
                double *vectors, double *work);
size_t bc_projection_work(const bc_model *model);
/* The same for rows in memory, on the runtime's threads. */
bc_status bc_project_rows(const bc_projection *projection, const bc_data *data, double *vectors,
                          bc_error *error);
bc_status bc_project_rows_rounded(const bc_projection *projection, const bc_data *data,
                                  float *vectors, bc_error *error);
/* Turns log-likelihoods at the draws into a vector of the L2 norm, in place. */
void bc_projection_centre(const bc_projection *projection, double *vector);
/* target = Σ_i w_i v_i, in one pass. */
bc_status bc_projection_target(const bc_projection *projection, const bc_data *data, double *target,
                               bc_error *error);

/* For the input of a pass or a task. The unpacked projection points into `packed`. */
void bc_projection_pack(const bc_projection *projection, const bc_model *model, bc_buffer *packed);
bc_status bc_projection_unpack(bc_reader *packed, const bc_model *model, bc_projection *projection,
                               bc_error *error);

extern const bc_pass_kind bc_target_pass;
