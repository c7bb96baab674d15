/* Vectors z whose Σ z zᵀ is the identity, or stands in for it: so Σ (M z)² is the diagonal of M Mᵀ.
 * They are the unit vectors if at most `most` are needed, and else `most` vectors of random signs.
 */
#pragma once

#include "core/base/arena.h"

static inline size_t bc_probe_count(size_t order, size_t most) {
    return bc_min(order, most);
}

void bc_probe(size_t order, size_t most, size_t index, double *z);
