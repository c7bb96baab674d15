#include "core/select/updated_qr.h"

#include <cblas.h>
#include <math.h>
#include <string.h>

/* Below this share of its norm, what is left of a column is the rounding in its values. */
static const double dependent = 1e-9;

bc_qr bc_qr_new(bc_arena *arena, const double *target, size_t length, size_t capacity) {
    return (bc_qr){.length = length,
                   .capacity = capacity,
                   .q = bc_arena_reserve(arena, capacity, length * sizeof(double)),
                   .r = bc_arena_alloc(arena, capacity, capacity * sizeof(double)),
                   .projected = BC_NEW(arena, double, capacity),
                   .residual = BC_COPY(arena, double, target, length),
                   .work = BC_NEW(arena, double, capacity)};
}

/* Moves the part of `vector` that lies in the span to `coordinates`. A few columns at a time, so
 * that each is read from memory once. */
static void orthogonalise(const bc_qr *qr, double *vector, double *coordinates) {
    int length = (int)qr->length;
    size_t panel = bc_max(32768 / qr->length, 4);
    for (size_t first = 0; first < qr->count; first += panel) {
        int count = (int)bc_min(panel, qr->count - first);
        const double *q = qr->q + first * qr->length;
        cblas_dgemv(CblasColMajor, CblasTrans, length, count, 1, q, length, vector, 1, 0, qr->work,
                    1);
        cblas_dgemv(CblasColMajor, CblasNoTrans, length, count, -1, q, length, qr->work, 1, 1,
                    vector, 1);
        cblas_daxpy(count, 1, qr->work, 1, coordinates + first, 1);
    }
}

static double norm_of(const double *vector, size_t length) {
    return sqrt(cblas_ddot((int)length, vector, 1, vector, 1));
}

double bc_qr_try(bc_qr *qr, const double *column) {
    size_t k = qr->count;
    double *q = qr->q + k * qr->length, *r = qr->r + k * qr->capacity;
    memcpy(q, column, qr->length * sizeof *q);
    memset(r, 0, k * sizeof *r);
    /* Gram-Schmidt twice is enough (Giraud and others 2005). */
    orthogonalise(qr, q, r);
    orthogonalise(qr, q, r);
    r[k] = norm_of(q, qr->length);
    if (!(r[k] > dependent * norm_of(column, qr->length))) {
        return NAN;
    }
    cblas_dscal((int)qr->length, 1 / r[k], q, 1);
    qr->projected[k] = cblas_ddot((int)qr->length, q, 1, qr->residual, 1);
    return qr->projected[k] / r[k];
}

const double *bc_qr_accept(bc_qr *qr) {
    const double *q = qr->q + qr->count * qr->length;
    cblas_daxpy((int)qr->length, -qr->projected[qr->count], q, 1, qr->residual, 1);
    qr->count++;
    return q;
}

/* The later columns move left, and Givens rotations clear what then lies below the diagonal. */
const double *bc_qr_remove(bc_qr *qr, size_t position) {
    size_t last = --qr->count, stride = qr->capacity;
    for (size_t k = position; k < last; k++) {
        memcpy(qr->r + k * stride, qr->r + (k + 1) * stride, (k + 2) * sizeof(double));
    }
    for (size_t k = position; k < last; k++) {
        double *diagonal = qr->r + k * stride + k;
        double radius = hypot(diagonal[0], diagonal[1]);
        double cosine = diagonal[0] / radius, sine = diagonal[1] / radius;
        cblas_drot((int)(last - k), diagonal, (int)stride, diagonal + 1, (int)stride, cosine, sine);
        cblas_drot(1, qr->projected + k, 1, qr->projected + k + 1, 1, cosine, sine);
        cblas_drot((int)qr->length, qr->q + k * qr->length, 1, qr->q + (k + 1) * qr->length, 1,
                   cosine, sine);
    }
    const double *freed = qr->q + last * qr->length;
    cblas_daxpy((int)qr->length, qr->projected[last], freed, 1, qr->residual, 1);
    return freed;
}

void bc_qr_solve(const bc_qr *qr, double *coefficients) {
    memcpy(coefficients, qr->projected, qr->count * sizeof *coefficients);
    cblas_dtrsv(CblasColMajor, CblasUpper, CblasNoTrans, CblasNonUnit, (int)qr->count, qr->r,
                (int)qr->capacity, coefficients, 1);
}

double bc_qr_refresh(bc_qr *qr) {
    orthogonalise(qr, qr->residual, qr->projected);
    return norm_of(qr->residual, qr->length);
}
