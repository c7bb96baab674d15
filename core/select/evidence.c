#include "core/select/evidence.h"

#include "core/select/rank.h"

#include <math.h>
#include <string.h>

bc_evidence bc_evidence_new(bc_arena *arena, const bc_model *model, size_t capacity) {
    size_t d = model->dimension;
    return (bc_evidence){.capacity = capacity,
                         .dimension = d,
                         .thetas = bc_arena_alloc(arena, capacity, d * sizeof(double)),
                         .log_likelihoods = BC_NEW(arena, double, capacity),
                         .errors = BC_NEW(arena, double, capacity)};
}

bc_evidence bc_evidence_newest(const bc_evidence *evidence, size_t count) {
    size_t first = evidence->count - count, d = evidence->dimension;
    return (bc_evidence){count,
                         count,
                         d,
                         evidence->thetas + first * d,
                         evidence->log_likelihoods + first,
                         evidence->errors + first};
}

static void drop_oldest(bc_evidence *evidence, size_t count) {
    size_t d = evidence->dimension, kept = evidence->count -= count;
    memmove(evidence->thetas, evidence->thetas + count * d, kept * d * sizeof(double));
    memmove(evidence->log_likelihoods, evidence->log_likelihoods + count, kept * sizeof(double));
    memmove(evidence->errors, evidence->errors + count, kept * sizeof(double));
}

bc_status bc_evidence_add(bc_evidence *evidence, const bc_evidence *from, double usual_error,
                          size_t most, bc_error *error) {
    size_t d = evidence->dimension, count = bc_min(bc_min(most, from->count), evidence->capacity);
    BC_SCRATCH(scratch);
    bc_ranked *ranked = BC_NEW(&scratch, bc_ranked, from->count);
    BC_TRY(bc_arena_status(&scratch, error));
    for (size_t s = 0; s < from->count; s++) {
        ranked[s] = (bc_ranked){fmax(fabs(from->errors[s] - usual_error), 0), s};
    }
    for (size_t k = 0; k < count / 2; k++) {
        ranked[k * from->count / (count / 2)].key = INFINITY;
    }
    if (count < from->count) {
        bc_rank_split(ranked, from->count, count);
    }
    drop_oldest(evidence, bc_max(evidence->count + count, evidence->capacity) - evidence->capacity);
    for (size_t k = 0; k < count; k++) {
        size_t s = ranked[k].index, place = evidence->count;
        if (isfinite(from->errors[s])) {
            memcpy(evidence->thetas + place * d, from->thetas + s * d, d * sizeof(double));
            evidence->log_likelihoods[place] = from->log_likelihoods[s];
            evidence->errors[place] = from->errors[s] - usual_error;
            evidence->count++;
        }
    }
    return BC_OK;
}
