/* A least-squares problem whose columns come in blocks and go one by one, kept as the Cholesky
 * factor R of their inner products. */
#pragma once

#include "core/base/arena.h"

typedef struct {
    size_t length, capacity, count;
    double *columns;   /* [count × length], in no order */
    size_t *slots;     /* where each of R's columns is among them */
    double *r;         /* upper triangular: row k is at r + k * capacity */
    double *projected; /* R⁻ᵀ Aᵀ target */
    double *work;
    /* While `rough`, new vectors meet the columns in single precision, and so R has few
     * digits. It can end only with `count` at 0. */
    bool rough;
    float *rough_columns, *rough_work;
} bc_normal_equations;

/* Rough, with no columns, and for up to `most_vectors` at a time. A failure marks the arena. */
bc_normal_equations bc_normal_equations_new(bc_arena *arena, size_t length, size_t capacity,
                                            size_t most_vectors);

size_t bc_normal_equations_memory(size_t length, size_t capacity, size_t most_vectors);

/* The coordinates of `count` vectors in the orthonormal basis A R⁻¹: out[k * count + i]. Unless it
 * is NULL, gram[i * count + j] gets the lower triangle of their products with each other. */
void bc_normal_coordinates(const bc_normal_equations *equations, const double *vectors,
                           size_t count, double *out, double *gram);
/* Takes from each of `count` vectors the columns times its coefficients[k * count + i]. */
void bc_normal_subtract(const bc_normal_equations *equations, const double *coefficients,
                        size_t count, double *vectors);
/* Turns coordinates, laid out as above, into coefficients of the columns. */
void bc_normal_solve(const bc_normal_equations *equations, double *coordinates, size_t count);

/* Adds a column, given its new column of R at every `stride`th place, and its entry of `projected`.
 */
void bc_normal_append(bc_normal_equations *equations, const double *column,
                      const double *coordinates, size_t stride, double projected);
/* The coordinates of `count` vectors are turned with the basis. */
void bc_normal_remove(bc_normal_equations *equations, size_t position, double *coordinates,
                      size_t count);
