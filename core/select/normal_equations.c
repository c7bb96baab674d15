#include "core/select/normal_equations.h"

#include "core/base/floats.h"

#include <cblas.h>
#include <math.h>
#include <string.h>

bc_normal_equations bc_normal_equations_new(bc_arena *arena, size_t length, size_t capacity,
                                            size_t most_vectors) {
    return (bc_normal_equations){
        .length = length,
        .capacity = capacity,
        .columns = bc_arena_reserve(arena, capacity, length * sizeof(double)),
        .slots = BC_NEW(arena, size_t, capacity),
        .r = bc_arena_alloc(arena, capacity, capacity * sizeof(double)),
        .projected = BC_NEW(arena, double, capacity),
        .work = bc_arena_reserve(arena, capacity, most_vectors * sizeof(double)),
        .rough = true,
        .rough_columns = bc_arena_reserve(arena, capacity, length * sizeof(float)),
        .rough_work = bc_arena_reserve(arena, length + bc_max(capacity, most_vectors),
                                       most_vectors * sizeof(float))};
}

size_t bc_normal_equations_memory(size_t length, size_t capacity, size_t most_vectors) {
    return capacity * (length + capacity + most_vectors + 2) * sizeof(double) +
           (capacity * length + (length + bc_max(capacity, most_vectors)) * most_vectors) *
               sizeof(float);
}

/* Leaves each column's products with the vectors in `work`, and sets `gram` if there is one. */
static void multiply(const bc_normal_equations *e, const double *vectors, size_t count,
                     double *gram) {
    int k = (int)e->count, n = (int)count, length = (int)e->length;
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, k, n, length, 1, e->columns, length,
                vectors, length, 0, e->work, n);
    if (gram) {
        cblas_dsyrk(CblasRowMajor, CblasLower, CblasNoTrans, n, length, 1, vectors, length, 0, gram,
                    n);
    }
}

static void multiply_roughly(const bc_normal_equations *e, const double *vectors, size_t count,
                             double *gram) {
    int k = (int)e->count, n = (int)count, length = (int)e->length;
    float *rounded = e->rough_work, *products = rounded + count * e->length;
    bc_to_floats(vectors, count * e->length, rounded);
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, k, n, length, 1, e->rough_columns, length,
                rounded, length, 0, products, n);
    bc_to_doubles(products, e->count * count, e->work);
    if (gram) {
        cblas_ssyrk(CblasRowMajor, CblasLower, CblasNoTrans, n, length, 1, rounded, length, 0,
                    products, n);
        for (size_t i = 0; i < count; i++) {
            bc_to_doubles(products + i * count, i + 1, gram + i * count);
        }
    }
}

void bc_normal_coordinates(const bc_normal_equations *equations, const double *vectors,
                           size_t count, double *out, double *gram) {
    const bc_normal_equations *e = equations;
    int k = (int)e->count, n = (int)count;
    (e->rough ? multiply_roughly : multiply)(e, vectors, count, gram);
    for (size_t position = 0; position < e->count; position++) {
        memcpy(out + position * count, e->work + e->slots[position] * count, count * sizeof *out);
    }
    cblas_dtrsm(CblasRowMajor, CblasLeft, CblasUpper, CblasTrans, CblasNonUnit, k, n, 1, e->r,
                (int)e->capacity, out, n);
}

void bc_normal_subtract(const bc_normal_equations *equations, const double *coefficients,
                        size_t count, double *vectors) {
    const bc_normal_equations *e = equations;
    int k = (int)e->count, n = (int)count, length = (int)e->length;
    for (size_t position = 0; position < e->count; position++) {
        memcpy(e->work + e->slots[position] * count, coefficients + position * count,
               count * sizeof *e->work);
    }
    if (count == 1) {
        cblas_dgemv(CblasRowMajor, CblasTrans, k, length, -1, e->columns, length, e->work, 1, 1,
                    vectors, 1);
    } else {
        cblas_dgemm(CblasRowMajor, CblasTrans, CblasNoTrans, n, length, k, -1, e->work, n,
                    e->columns, length, 1, vectors, length);
    }
}

void bc_normal_solve(const bc_normal_equations *equations, double *coordinates, size_t count) {
    int k = (int)equations->count, n = (int)count, stride = (int)equations->capacity;
    if (count == 1) {
        cblas_dtrsv(CblasRowMajor, CblasUpper, CblasNoTrans, CblasNonUnit, k, equations->r, stride,
                    coordinates, 1);
    } else {
        cblas_dtrsm(CblasRowMajor, CblasLeft, CblasUpper, CblasNoTrans, CblasNonUnit, k, n, 1,
                    equations->r, stride, coordinates, n);
    }
}

void bc_normal_append(bc_normal_equations *equations, const double *column,
                      const double *coordinates, size_t stride, double projected) {
    bc_normal_equations *e = equations;
    size_t k = e->count++;
    memcpy(e->columns + k * e->length, column, e->length * sizeof *column);
    bc_to_floats(column, e->rough ? e->length : 0, e->rough_columns + k * e->length);
    cblas_dcopy((int)k + 1, coordinates, (int)stride, e->r + k, (int)e->capacity);
    e->slots[k] = k;
    e->projected[k] = projected;
}

/* The later columns move left, and Givens rotations clear what then lies below the diagonal. */
void bc_normal_remove(bc_normal_equations *equations, size_t position, double *coordinates,
                      size_t count) {
    bc_normal_equations *e = equations;
    size_t last = --e->count, freed = e->slots[position];
    memmove(e->columns + freed * e->length, e->columns + last * e->length,
            e->length * sizeof(double));
    bc_to_floats(e->columns + freed * e->length, e->rough ? e->length : 0,
                 e->rough_columns + freed * e->length);
    memmove(e->slots + position, e->slots + position + 1, (last - position) * sizeof *e->slots);
    for (size_t k = 0; k < last; k++) {
        e->slots[k] = e->slots[k] == last ? freed : e->slots[k];
    }
    for (size_t k = 0; k <= last; k++) {
        size_t from = bc_max(k, position + 1);
        double *row = e->r + k * e->capacity;
        memmove(row + from - 1, row + from, (last + 1 - from) * sizeof *row);
        if (k > position) {
            double *lower = row + k - 1, *upper = lower - e->capacity;
            double radius = hypot(*upper, *lower), cosine = *upper / radius, sine = *lower / radius;
            cblas_drot((int)(last + 1 - k), upper, 1, lower, 1, cosine, sine);
            cblas_drot(1, e->projected + k - 1, 1, e->projected + k, 1, cosine, sine);
            cblas_drot((int)count, coordinates + (k - 1) * count, 1, coordinates + k * count, 1,
                       cosine, sine);
        }
    }
}
