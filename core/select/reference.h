/* The full posterior, as a source of draws at which coresets are fitted and checked. */
#pragma once

#include "core/infer/draws.h"

/* Why a KL cannot be trusted. */
typedef enum {
    BC_NO_DOUBT,
    BC_DOUBT_EXACT_FIT, /* the noise is at rounding level */
    BC_DOUBT_IMPROPER,  /* there is no proper mode, and it is flat or chains drift apart */
    BC_DOUBT_COLLINEAR, /* only a vague prior holds some direction, and rounding outweighs it */
    BC_DOUBT_ONE_SIDED  /* there are no draws from the coreset's posterior */
} bc_doubt;

/* More rows would not make such a KL mean more. */
static inline bool bc_has_no_kl(bc_doubt doubt) {
    return doubt == BC_DOUBT_IMPROPER || doubt == BC_DOUBT_COLLINEAR;
}

typedef enum {
    BC_GAUSSIAN,         /* the Laplace approximation stands for the posterior */
    BC_ROUGHLY_GAUSSIAN, /* its draws lie where the posterior has mass */
    BC_NOT_GAUSSIAN
} bc_normality;

typedef struct {
    const bc_data *data;
    uint64_t seed;
    const struct bc_source *source;
    const bc_laplace *posterior; /* NULL for a model with no parameters */
    const bc_laplace *at_bulk;   /* during a check that needs it, and otherwise NULL */
    bc_draws draws;              /* held out: no selector sees them */
    /* The standard deviation over them of the log posterior less the Gaussian's log density. */
    double laplace_error;
    bc_normality normality;
    bool steep;    /* it is a long table, with a row as in steep_rows.h */
    bool unimodal; /* whatever the rows and their positive weights */
    bool flat;     /* without end, in some direction */
    bc_doubt doubt;
} bc_reference;

bc_status bc_reference_fit(const bc_data *data, uint64_t seed, bc_arena *arena,
                           bc_reference *reference, bc_error *error);
/* Whether a table is so long that passes over it take few draws. */
bool bc_is_long(const bc_data *data);
/* Whatever the rows and their positive weights. */
bool bc_is_unimodal(const bc_model *model);
