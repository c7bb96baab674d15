#include "core/model/families/shares.h"

#include "core/base/products.h"
#include "core/base/rows.h"
#include "core/model/elementary.h"

#include <float.h>

/* Replaces each score with exp(score - the row's largest), and sums these into `totals`. */
BC_KERNEL static void exponentiate(double *scores, size_t count, size_t rows, double *totals,
                                   double *log_totals) {
    double *largest = log_totals;
    for (size_t i = 0; i < rows; i++) {
        largest[i] = -DBL_MAX;
        totals[i] = 0;
    }
    for (size_t k = 0; k < count; k++) {
        const double *score = scores + k * rows;
#pragma omp simd
        for (size_t i = 0; i < rows; i++) {
            largest[i] = score[i] > largest[i] ? score[i] : largest[i];
        }
    }
    for (size_t k = 0; k < count; k++) {
        double *score = scores + k * rows;
#pragma omp simd
        for (size_t i = 0; i < rows; i++) {
            score[i] = bc_exp(score[i] - largest[i]);
            totals[i] += score[i];
        }
    }
#pragma omp simd
    for (size_t i = 0; i < rows; i++) {
        log_totals[i] = largest[i] + log(totals[i]);
    }
}

void bc_log_totals(double *scores, size_t count, size_t rows, double *log_totals) {
    double totals[BC_CHUNK_ROWS];
    exponentiate(scores, count, rows, totals, log_totals);
}

BC_KERNEL void bc_shares(double *scores, size_t count, size_t rows, double *log_totals) {
    double scale[BC_CHUNK_ROWS];
    exponentiate(scores, count, rows, scale, log_totals);
#pragma omp simd
    for (size_t i = 0; i < rows; i++) {
        scale[i] = 1 / scale[i];
    }
    for (size_t k = 0; k < count; k++) {
        bc_multiply(scores + k * rows, scale, rows, scores + k * rows);
    }
}
