/* Fits a Dirichlet-process mixture of Gaussians. docs/clustering.md has the model and the method.
 */
#pragma once

#include "core/cluster/mixture.h"
#include "core/model/data.h"

/* The second is over all clusters. It bounds the work on one chunk, between two checkpoints. */
enum { BC_MOST_FULL_COLUMNS = 256, BC_MOST_COVARIANCE_ENTRIES = 1 << 22 };

/* Arrays have an entry a column, in the data's units. NULL, or 0 degrees, is set from the data. */
typedef struct {
    bc_covariance covariance;
    size_t truncation, batch_size;
    double kappa;
    size_t max_iterations; /* epochs and full-batch steps on all rows */
    double tolerance;      /* nats a row */
    bool moves;
    size_t coreset_size; /* or 0 */
    uint64_t seed;
    const double *variance; /* within a cluster */
    const double *prior_mean, *prior_variance, *resolution;
    double alpha_shape, alpha_rate, degrees;
} bc_dpmm_settings;

typedef enum { BC_STEP_EPOCH, BC_STEP_MERGE, BC_STEP_DELETE, BC_STEP_SPLIT } bc_step_kind;

/* The ELBO on all rows, after `step` updates of the global factors. */
typedef struct {
    bc_step_kind kind;
    size_t step, clusters;
    double value;
} bc_elbo_point;

typedef struct {
    bc_mixture mixture;
    const bc_elbo_point *trace;
    size_t trace_count;
    size_t iterations;
    bool converged;
    size_t coreset_rows; /* 0 if it started from none */
} bc_dpmm;

bc_dpmm_settings bc_dpmm_defaults(void);
/* `data` is of bc_points_family, not standardised. Progress runs from 0 to 0.9. */
bc_status bc_dpmm_fit(const bc_data *data, const bc_dpmm_settings *settings, bc_arena *arena,
                      bc_dpmm *fit, bc_error *error);
/* The bytes that a fit may allocate. */
size_t bc_dpmm_memory(const bc_data *data, const bc_dpmm_settings *settings);
