/* A selector is a coreset algorithm: one file, and one entry in selectors.c. */
#pragma once

#include "core/select/projection.h"

typedef enum {
    BC_STOP_SIZE,
    BC_STOP_CONVERGED,
    BC_STOP_TARGET_KL,
    BC_STOP_MAX_ITERATIONS
} bc_stop_reason;

typedef struct {
    const bc_data *data;             /* the rows to choose among, whose sum is to be matched */
    const bc_laplace *posterior;     /* of the full data; NULL for a model with no parameters */
    const bc_projection *projection; /* at draws from that posterior */
    double share;                    /* of the full data's weight: below 1 in a partition */
    size_t size, max_iterations;
    uint64_t seed;
    double progress_from, progress_to; /* of the stage "select" */

    /* Optional hints, which hold for `data` alone and so not for a partition of it. */
    const double *target;   /* Σ_i w_i v_i, where it is known already */
    bool near_gaussian;     /* a Taylor expansion may stand in for that sum */
    bool rows_alike;        /* and what it leaves out is so little that any rows can carry it */
    double enough;          /* a residual at which to stop */
    size_t least_size;      /* the rows to have before stopping there */
    const bc_rows *earlier; /* a coreset to improve on */
    const bc_rows *wanted;  /* more rows to consider */
} bc_selection_problem;

typedef struct {
    bc_rows rows; /* distinct and ascending. Their weights include the rows' own */
    bc_stop_reason stop_reason;
    size_t iterations;
    double residual; /* ‖target - Σ w v‖, from a selector that `refines` */
} bc_selection;

typedef struct {
    const char *name;
    bool needs_parameters; /* evaluates the model at points of its own */
    bool ignores_vectors;  /* the projection may be NULL */
    bool refines;          /* takes the hints `enough`, `least_size`, `earlier` and `wanted` */
    /* `size` is below the number of rows. The selection belongs to `arena`. */
    bc_status (*select)(const bc_selection_problem *problem, bc_arena *arena,
                        bc_selection *selection, bc_error *error);
    /* Bytes to select `size` of `rows` rows with vectors of `length`: the least that it can run in,
     * and what it would use with no budget. */
    void (*memory)(const bc_model *model, int64_t rows, size_t size, size_t length, size_t *least,
                   size_t *wanted);
} bc_selector;

/* The default first; ends with NULL. */
extern const bc_selector *const bc_selectors[];
/* NULL if there is no such selector. */
const bc_selector *bc_selector_named(const char *name);
