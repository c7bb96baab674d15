/* A least-squares problem whose columns come and go, kept as a thin QR factorisation. Normal
 * equations would not do: a row's second- and third-order terms are far smaller than its first. */
#pragma once

#include "core/base/arena.h"

typedef struct {
    size_t length, capacity, count;
    double *q;         /* orthonormal: column k is at q + k * length */
    double *r;         /* upper triangular: column k is at r + k * capacity */
    double *projected; /* Qᵀ target */
    double *residual;  /* target - Q Qᵀ target */
    double *work;
} bc_qr;

/* With no columns. A failure marks the arena. */
bc_qr bc_qr_new(bc_arena *arena, const double *target, size_t length, size_t capacity);

/* Orthogonalises `column` into the next free place, and gives what its coefficient would be, or NaN
 * if it lies in the span of the others to rounding. */
double bc_qr_try(bc_qr *qr, const double *column);
/* Adds the column that was last tried. Gives the direction that joined the span. */
const double *bc_qr_accept(bc_qr *qr);
/* Gives the direction that left the span, which holds until the next try. */
const double *bc_qr_remove(bc_qr *qr, size_t position);
/* The least-squares coefficients, in the order of the columns. */
void bc_qr_solve(const bc_qr *qr, double *coefficients);
/* Clears the residual of the rounding that updates leave along the span. Gives its norm. */
double bc_qr_refresh(bc_qr *qr);
