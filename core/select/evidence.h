/* The draws at which coresets were compared with all rows, kept for fitting the next one. */
#pragma once

#include "core/model/model.h"

typedef struct {
    size_t count, capacity, dimension;
    double *thetas;
    double *log_likelihoods; /* of all rows */
    double *errors;          /* those, less the coreset's */
} bc_evidence;

/* A failure marks the arena. */
bc_evidence bc_evidence_new(bc_arena *arena, const bc_model *model, size_t capacity);
/* A view of the last `count` draws. */
bc_evidence bc_evidence_newest(const bc_evidence *evidence, size_t count);
/* Adds up to `most` draws of `from`: half with the errors furthest from `usual_error`, and half
 * spread evenly. The oldest make room. */
bc_status bc_evidence_add(bc_evidence *evidence, const bc_evidence *from, double usual_error,
                          size_t most, bc_error *error);
