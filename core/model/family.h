/* A family is a likelihood: one file, and one entry in families.c.
 *
 * Parameters θ are unconstrained and in standardised units. Functions that take `rows` get at most
 * BC_CHUNK_ROWS rows and BC_CHUNK_DRAWS draws, and `work` with room for model->work_size doubles.
 * They are pure and thread-safe, and they cannot fail: an impossible value is -inf or NaN.
 * A log-likelihood includes its constants, for the standardised values in `rows`. */
#pragma once

#include "core/base/random.h"
#include "core/base/rows.h"
#include "core/base/runtime.h"

typedef struct bc_model bc_model;
struct bc_binding;

/* What a row holds. */
typedef enum {
    BC_INPUT_REGRESSION, /* the blocks of its predictors, then response, offsets and trials */
    BC_INPUT_COLUMNS,    /* numeric columns, standardised as the prior says */
    BC_INPUT_EXPRESSION, /* the columns that the expressions name, unchanged */
    BC_INPUT_DRAWS       /* log-likelihoods, a column a draw. θ is one number: the column */
} bc_input;

typedef enum {
    BC_RESPONSE_NONE,
    BC_RESPONSE_REAL,      /* standardised */
    BC_RESPONSE_POSITIVE,  /* above 0 */
    BC_RESPONSE_AMOUNT,    /* at least 0 */
    BC_RESPONSE_SHARE,     /* between 0 and 1, and neither */
    BC_RESPONSE_COUNT,     /* a whole number, at least 0 */
    BC_RESPONSE_SUCCESSES, /* a count, at most `trials` */
    BC_RESPONSE_BINARY,    /* position in model->classes: 0 or 1 */
    BC_RESPONSE_CLASS      /* position in model->classes */
} bc_response;

/* What a row's response says, in brms's codes. A censored one is a bound, and in an interval the
 * lower one. */
enum { BC_LEFT_CENSORED = -1, BC_UNCENSORED, BC_RIGHT_CENSORED, BC_INTERVAL_CENSORED };

/* Sums over weighted rows. The family adds to each. */
typedef struct {
    double value;
    double *gradient; /* [dimension] */
    /* The negative Hessian, [model->curvature_size], or NULL if not wanted. In a dense model that
     * is a square, in which only the entries [i * dimension + j] with j ≤ i need be set. */
    double *curvature;
    bc_buffer *entries; /* a sparse model's bc_entry that have no place in `curvature` */
    bool rough;         /* a wide block's curvature may be in single precision */
} bc_derivatives;

/* A row's distribution at each draw. */
typedef struct {
    size_t draws;
    const double *means;
    const double *own; /* exp of the one own parameter, if that has no predictor; or NULL */
    double *work;      /* 2 × draws doubles */
} bc_predictive;

typedef struct bc_family {
    const char *name;
    const char *link; /* of a regression's main predictor */
    /* Optional: the family of this name that has its next link, and the one for censored rows. */
    const struct bc_family *next_link, *censored;
    bc_input input;
    bc_response response;
    const struct bc_distribution
        *distribution; /* of a regression, whose other functions it gives */
    bool takes_offset;
    bool concave; /* its log-likelihood is, in θ or in its natural parameters */
    /* With censored rows too. That holds for a location and a scale of a log-concave law. */
    bool concave_tails;
    bool multimodal; /* the mode is the best of several starts */

    /* Sets the model's parameters and work_size from its terms and spec, or refuses the spec. */
    bc_status (*layout)(bc_model *model, bc_arena *arena, bc_error *error);
    /* Optional: refuses a table that the finished model cannot be fitted to. */
    bc_status (*check_rows)(const bc_model *model, const struct bc_binding *binding,
                            const bc_runtime *runtime, bc_error *error);
    /* A point from which Newton's method can start. `sample` may have any number of rows. */
    bc_status (*start)(const bc_model *model, const bc_rows *sample, bc_random *random,
                       const bc_runtime *runtime, double *theta, bc_error *error);

    /* out[s * rows->count + i] = log p(row i | θ_s), unweighted. θ_s is thetas + s * dimension. */
    void (*log_likelihood)(const bc_model *model, const bc_rows *rows, const double *thetas,
                           size_t draws, double *out, double *work);
    /* Optional and faster: sums[s] += Σ_i w_i log p(row i | θ_s). */
    void (*add_log_likelihood)(const bc_model *model, const bc_rows *rows, const double *thetas,
                               size_t draws, double *sums, double *work);
    /* Of Σ_i w_i log p(row i | θ). NULL with BC_INPUT_DRAWS, like the next. */
    void (*add_derivatives)(const bc_model *model, const bc_rows *rows, const double *theta,
                            bc_derivatives *sums, double *work);
    /* out[i] = ∂ log p(row i | θ) / ∂θ[coordinate], unweighted. */
    void (*partial)(const bc_model *model, const bc_rows *rows, const double *theta,
                    size_t coordinate, double *out, double *work);

    /* Optional, where the variance is fixed by the mean: Σ_i w_i (y_i - μ_i)² / Var(y_i). */
    double (*pearson)(const bc_model *model, const bc_rows *rows, const double *theta,
                      double *work);

    /* Regressions only, in the data's units, and never reading the response. mean[i] is E[y_i | θ],
     * or for a binary or class response, mean[k * rows->count + i] is the chance of class k. */
    void (*predict_mean)(const bc_model *model, const bc_rows *rows, const double *theta,
                         double *mean, double *work);
    /* Numeric responses only: a new y for row `index`, whose mean under θ is `mean`. */
    double (*simulate)(const bc_model *model, const bc_rows *rows, size_t index,
                       const double *theta, double mean, bc_random *random);
    /* Optional, where a new y is normal about its mean: its standard deviation, unless that has a
     * predictor. */
    double (*noise_sd)(const bc_model *model, const double *theta);
    /* Optional: the central interval of a new y that has `tail` beyond each end. False leaves it to
     * `simulate`. */
    bool (*exact_interval)(const bc_predictive *mixture, double tail, double bounds[2]);

    /* Optional, where bc_parameter cannot say them: the values of model->names at θ; and a prior,
     * which adds to `sums` as add_derivatives does, and to the value alone if gradient is NULL. */
    void (*report)(const bc_model *model, const double *theta, double *reported);
    void (*add_log_prior)(const bc_model *model, const double *theta, bc_derivatives *sums,
                          double *work);
} bc_family;

/* Ends with NULL. */
extern const bc_family *const bc_families[];
/* NULL if there is no such family. */
const bc_family *bc_family_named(const char *name);

static inline bool bc_has_continuous_response(const bc_family *family) {
    return family->response >= BC_RESPONSE_REAL && family->response <= BC_RESPONSE_SHARE;
}

static inline bool bc_has_whole_response(const bc_family *family) {
    return family->response == BC_RESPONSE_COUNT || family->response == BC_RESPONSE_SUCCESSES;
}

/* Numeric columns with no likelihood, for methods that bring their own. Not in bc_families. */
extern const bc_family bc_points_family;
