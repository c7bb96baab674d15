/* The vectors of all rows, as the published selectors see them. As many as the memory budget allows
 * are kept, and the rest are recomputed when needed, to the same numbers. Repeated rows count once.
 *
 * With v_i a row's vector and m_i its weight, the selectors work with unit vectors u_i = v_i/‖v_i‖
 * and in units of σ = Σ m_i‖v_i‖. So nothing overflows, and the goal Σ m_i v_i / σ lies in the
 * convex hull of the u_i. An amount a of u_i is the weight a·σ/‖v_i‖ of row i. */
#pragma once

#include "core/select/distinct.h"
#include "core/select/projection.h"

typedef struct {
    const bc_data *data;
    bc_distinct rows;
    size_t length;

    /* Set by bc_vectors_project. */
    const bc_projection *projection;
    double *norms; /* ‖v_i‖ */
    double scale;  /* σ */
    double *goal;
    double goal_norm;
    double tolerance;  /* a distance from the goal that is as good as none */
    double least_norm; /* a shorter vector would need an absurd weight to matter */

    double *products; /* set by bc_vectors_multiply */
    struct bc_vector_store *store;
} bc_vectors;

/* Bytes: the least that vectors can work in, and what they take on any number of threads, with
 * all of them kept if `keep`. */
void bc_vectors_memory(const bc_model *model, int64_t rows, size_t length, bool keep, size_t *least,
                       size_t *wanted);

/* Finds the distinct rows, and allocates. `reserved` bytes of the budget are left to the caller.
 * Without `keep`, no vector is kept. */
bc_status bc_vectors_open(const bc_data *data, size_t length, size_t reserved, bool keep,
                          bc_arena *arena, bc_vectors *vectors, bc_error *error);
/* Computes every vector, its norm and their weighted sum. It may be called again for other draws.
 * BC_ERR_NUMERIC if a vector is not finite. */
bc_status bc_vectors_project(bc_vectors *vectors, const bc_projection *projection, bc_error *error);

/* The weight of row `index` that an amount of its unit vector is. */
static inline double bc_vectors_weight(const bc_vectors *vectors, size_t index, double amount) {
    return amount > 0 ? amount * (vectors->scale / vectors->norms[index]) : 0;
}

/* products[i] = u_i · direction. It is NaN, which no comparison picks, if v_i is too short to use.
 */
bc_status bc_vectors_multiply(bc_vectors *vectors, const double *direction, bc_error *error);
/* The u_i of some rows, one after another; zeros where v_i is too short to use. */
bc_status bc_vectors_units(const bc_vectors *vectors, const size_t *indices, size_t count,
                           double *units, bc_error *error);
/* A copy of some rows, in this order. */
bc_status bc_vectors_gather(const bc_vectors *vectors, const size_t *indices, size_t count,
                            bc_arena *arena, bc_rows *rows, bc_error *error);
