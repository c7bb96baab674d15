/* The draws that a selector sees, and what is known of its target there. */
#pragma once

#include "core/select/quality.h"
#include "core/select/selector.h"

typedef enum { BC_DRAWS_BY_LAPLACE, BC_DRAWS_BY_RWMH } bc_draw_source;

typedef struct {
    bc_norm norm;
    bc_draw_source sampler;
    size_t draws;
    uint64_t seed;
    /* A Taylor expansion may stand in for the target if the terms that it leaves out are worth less
     * than this KL. */
    double taylor_kl;
    const bc_draws *extra; /* optional: where an earlier coreset was wrong */
} bc_training;

/* Sets the problem's `projection`, `target` and `near_gaussian`. */
bc_status bc_training_prepare(const bc_reference *reference, const bc_training *training,
                              bc_arena *arena, bc_selection_problem *problem, bc_error *error);
