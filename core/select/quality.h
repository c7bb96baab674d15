/* How close a coreset's posterior is to the full one, measured on all rows. */
#pragma once

#include "core/infer/draws.h"
#include "core/select/verdict.h"

/* Why an estimate cannot be trusted. */
typedef enum {
    BC_NO_DOUBT,
    BC_DOUBT_EXACT_FIT,    /* the noise is at rounding level */
    BC_DOUBT_NO_MODE,      /* the full posterior has no proper mode */
    BC_DOUBT_NOT_GAUSSIAN, /* it is far from its Laplace approximation */
    BC_DOUBT_ONE_SIDED     /* there are no draws from the coreset's posterior */
} bc_doubt;

/* The full posterior, against which any number of coresets can be checked. */
typedef struct {
    const bc_data *data;
    uint64_t seed;
    const bc_laplace *posterior; /* NULL for a model with no parameters */
    bc_draws draws;              /* held out: no selector sees them */
    double gap_sd;               /* 0 for a Gaussian */
    bc_doubt doubt;
} bc_reference;

typedef struct {
    /* In nats, the larger of two estimates: between the Laplace approximations, and half the
     * variance of the log-likelihood error at draws from each posterior. Infinite if the coreset
     * has no proper mode. */
    double kl;
    bc_verdict verdict;
    bc_doubt doubt;              /* of this estimate */
    const bc_laplace *posterior; /* the coreset's, or NULL if it has none */
    bc_draws draws;              /* from it; the sums are the error: all rows' less the coreset's */
} bc_quality;

bc_status bc_reference_fit(const bc_data *data, uint64_t seed, bc_arena *arena,
                           bc_reference *reference, bc_error *error);
/* Each `attempt` has draws of its own. */
bc_status bc_quality_check(const bc_reference *reference, const bc_rows *coreset, uint64_t attempt,
                           bc_arena *arena, bc_quality *quality, bc_error *error);
/* The KL of a uniform sample of `size` rows. */
bc_status bc_uniform_kl(const bc_reference *reference, size_t size, double *kl, bc_error *error);
/* About how many bytes a reference and its checks need. */
size_t bc_quality_memory(const bc_model *model);

/* Of a matrix of log-likelihoods, the leading columns that a selector may see. */
size_t bc_training_columns(const bc_model *model);
