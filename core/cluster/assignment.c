#include "core/cluster/assignment.h"

#include "core/base/products.h"
#include "core/model/elementary.h"

#include <cblas.h>
#include <string.h>

/* Up to SMALL columns, a tile of rows is worked on in registers and the first cache. Beyond that,
 * OpenBLAS earns back the cost of packing its operands. */
enum { ROWS = BC_CHUNK_ROWS, STRIDE = BC_WORK_STRIDE, SMALL = 24, TILE = 32 };

enum { VECTORS = TILE / BC_LANES };

static const double LEAST_LOG_SHARE = -25;

void bc_kernels_pack(const bc_kernels *kernels, bc_buffer *input) {
    uint64_t header[] = {kernels->shape.covariance, kernels->shape.dimension, kernels->count};
    bc_buffer_append(input, header, sizeof header);
    bc_buffer_append(input, kernels->records,
                     kernels->count * bc_record_size(kernels->shape) * sizeof(double));
}

bc_status bc_kernels_unpack(bc_reader *input, size_t width, bc_kernels *kernels, bc_error *error) {
    const uint64_t *header = BC_TAKE(input, uint64_t, 3);
    if (!header || header[0] > BC_COVARIANCE_FIXED || header[1] != width || header[2] == 0) {
        return BC_FAIL(error, BC_ERR_CORRUPT, "A pass's clusters do not fit its rows.");
    }
    *kernels = (bc_kernels){.shape = {(bc_covariance)header[0], width}, .count = header[2]};
    kernels->records =
        bc_reader_take(input, kernels->count, bc_record_size(kernels->shape) * sizeof(double));
    return bc_reader_status(input, error);
}

bc_assignment bc_assignment_new(const bc_kernels *kernels, bc_arena *arena) {
    size_t d = kernels->shape.dimension;
    return (bc_assignment){.kernels = *kernels,
                           .distances = BC_RESERVE(arena, double, ROWS * kernels->count),
                           .shares = BC_RESERVE(arena, double, ROWS * kernels->count),
                           .log_totals = BC_RESERVE(arena, double, ROWS),
                           .entropies = BC_RESERVE(arena, double, ROWS),
                           .work = BC_RESERVE(arena, double, (d + 1) * STRIDE),
                           .members = BC_RESERVE(arena, uint16_t, ROWS)};
}

BC_KERNEL void bc_assignment_whiten(bc_assignment *self, const bc_rows *chunk, size_t k) {
    const double *kernel = bc_kernel_at(&self->kernels, k);
    size_t d = self->kernels.shape.dimension, n = chunk->count;
    bool full = self->kernels.shape.covariance == BC_COVARIANCE_FULL && d > 1;

    for (size_t j = 0; j < d; j++) {
        const double *x = chunk->values + j * chunk->stride;
        double centre = kernel[1 + j], scale = full ? 1 : kernel[1 + d + j];
        double *y = self->work + j * STRIDE;
#pragma omp simd
        for (size_t i = 0; i < n; i++) {
            y[i] = (x[i] - centre) * scale;
        }
    }
    if (full) {
        cblas_dtrmm(CblasColMajor, CblasRight, CblasLower, CblasTrans, CblasNonUnit, (int)n, (int)d,
                    1, kernel + 1 + d, (int)d, self->work, STRIDE);
    }
}

BC_KERNEL static void square_lengths(const double *columns, size_t n, size_t d, double *out) {
    memset(out, 0, n * sizeof *out);
    for (size_t j = 0; j < d; j++) {
        const double *y = columns + j * STRIDE;
#pragma omp simd
        for (size_t i = 0; i < n; i++) {
            double sum = out[i] + y[i] * y[i];
            out[i] = sum < BC_FARTHEST ? sum : BC_FARTHEST;
        }
    }
}

/* The distances of the TILE rows from `first`. The fixed loops unroll into vector registers. */
BC_INLINE void measure_tile(bc_shape shape, const double *kernel, const bc_rows *chunk,
                            size_t first, double *out) {
    size_t d = shape.dimension;
    bool full = shape.covariance == BC_COVARIANCE_FULL;
    _Alignas(64) bc_lanes centred[SMALL][VECTORS], sum[VECTORS];
    BC_UNROLLED(v, VECTORS) {
        sum[v] = (bc_lanes){0};
    }
    for (size_t i = 0; i < d; i++) {
        const bc_lanes *x = (const bc_lanes *)(chunk->values + i * chunk->stride + first);
        const double *row = kernel + 1 + d + i;
        double centre = kernel[1 + i], diagonal = row[full ? i * d : 0];
        bc_lanes y[VECTORS];
        BC_UNROLLED(v, VECTORS) {
            centred[i][v] = x[v] - centre;
            y[v] = diagonal * centred[i][v];
        }
        for (size_t j = 0; full && j < i; j++) {
            BC_UNROLLED(v, VECTORS) {
                y[v] += row[j * d] * centred[j][v];
            }
        }
        BC_UNROLLED(v, VECTORS) {
            sum[v] += y[v] * y[v];
        }
    }
    out += first;
    BC_UNROLLED(v, VECTORS) {
        ((bc_lanes *)out)[v] = sum[v];
    }
#pragma omp simd
    for (size_t t = 0; t < TILE; t++) {
        out[t] = out[t] < BC_FARTHEST ? out[t] : BC_FARTHEST;
    }
}

BC_KERNEL static void measure_tiles(bc_assignment *self, const bc_rows *chunk) {
    for (size_t start = 0; start < chunk->count; start += TILE) {
        /* The last tile overlaps the one before it. */
        size_t first = bc_min(start, chunk->count - TILE);
        for (size_t k = 0; k < self->kernels.count; k++) {
            measure_tile(self->kernels.shape, bc_kernel_at(&self->kernels, k), chunk, first,
                         self->distances + k * ROWS);
        }
    }
}

void bc_assignment_measure(bc_assignment *self, const bc_rows *chunk) {
    if (chunk->width <= SMALL && chunk->count >= TILE) {
        measure_tiles(self, chunk);
        return;
    }
    for (size_t k = 0; k < self->kernels.count; k++) {
        bc_assignment_whiten(self, chunk, k);
        square_lengths(self->work, chunk->count, chunk->width, self->distances + k * ROWS);
    }
}

BC_KERNEL void bc_assignment_normalise(bc_assignment *self, size_t rows) {
    size_t n = rows;
    double *top = self->log_totals, *entropy = self->entropies, *sum = self->work;
    for (size_t i = 0; i < n; i++) {
        top[i] = -INFINITY;
        entropy[i] = sum[i] = 0;
    }
    for (size_t k = 0; k < self->kernels.count; k++) {
        const double *distance = self->distances + k * ROWS;
        double offset = bc_kernel_at(&self->kernels, k)[0], *score = self->shares + k * ROWS;
#pragma omp simd
        for (size_t i = 0; i < n; i++) {
            score[i] = offset - distance[i] / 2;
            top[i] = score[i] > top[i] ? score[i] : top[i];
        }
    }
    for (size_t k = 0; k < self->kernels.count; k++) {
        double *share = self->shares + k * ROWS;
#pragma omp simd
        for (size_t i = 0; i < n; i++) {
            double gap = share[i] - top[i], kept = gap > LEAST_LOG_SHARE ? 1 : 0;
            gap *= kept;
            share[i] = kept * bc_exp(gap);
            sum[i] += share[i];
            entropy[i] -= share[i] * gap;
        }
    }
#pragma omp simd
    for (size_t i = 0; i < n; i++) {
        double log_sum = bc_log_of_normal(sum[i]);
        sum[i] = 1 / sum[i];
        entropy[i] = entropy[i] * sum[i] + log_sum;
        top[i] += log_sum;
    }
    for (size_t k = 0; k < self->kernels.count; k++) {
        double *share = self->shares + k * ROWS;
#pragma omp simd
        for (size_t i = 0; i < n; i++) {
            share[i] *= sum[i];
        }
    }
}

void bc_assignment_share(bc_assignment *self, const bc_rows *chunk) {
    bc_assignment_measure(self, chunk);
    bc_assignment_normalise(self, chunk->count);
}

size_t bc_assignment_members(bc_assignment *self, size_t rows, size_t k) {
    const double *share = self->shares + k * ROWS;
    size_t count = 0;
    for (size_t i = 0; i < rows; i++) {
        self->members[count] = (uint16_t)i;
        count += share[i] > 0;
    }
    return count;
}

size_t bc_assignment_best(const bc_assignment *self, size_t i) {
    size_t best = 0;
    double most = self->shares[i];
    for (size_t k = 1; k < self->kernels.count; k++) {
        double share = self->shares[k * ROWS + i];
        best = share > most ? k : best;
        most = share > most ? share : most;
    }
    return best;
}

void bc_assignment_harden(bc_assignment *self, size_t rows) {
    for (size_t i = 0; i < rows; i++) {
        size_t best = bc_assignment_best(self, i);
        for (size_t k = 0; k < self->kernels.count; k++) {
            self->shares[k * ROWS + i] = k == best;
        }
    }
}

/* With y = √(w · share) (x - centre), the scatter is yᵀy. This sets y for `n` rows, which are the
 * first ones if `at` is NULL, and adds all but a full scatter to the record. */
BC_INLINE void weigh_rows(bc_assignment *self, const bc_rows *chunk, size_t k, const uint16_t *at,
                          size_t n, double *record) {
    size_t d = chunk->width;
    const double *centre = bc_kernel_at(&self->kernels, k) + 1, *share = self->shares + k * ROWS;
    const double *weights = chunk->weights;
    double *root = self->work + d * STRIDE, weight = 0;
#pragma omp simd reduction(+ : weight)
    for (size_t i = 0; i < n; i++) {
        double product = weights[at ? at[i] : i] * share[at ? at[i] : i];
        weight += product;
        root[i] = sqrt(product);
    }
    record[0] += weight;
    for (size_t j = 0; j < d; j++) {
        const double *x = chunk->values + j * chunk->stride;
        double *y = self->work + j * STRIDE, origin = centre[j];
#pragma omp simd
        for (size_t i = 0; i < n; i++) {
            y[i] = root[i] * (x[at ? at[i] : i] - origin);
        }
        record[1 + d + j] += bc_matrix_size(self->kernels.shape) == d ? bc_dot(y, y, n) : 0;
    }
    bc_add_column_dots((bc_columns){self->work, d, STRIDE}, root, n, record + 1);
}

BC_KERNEL static void add_members(bc_assignment *self, const bc_rows *chunk, size_t k,
                                  double *record) {
    const double *share = self->shares + k * ROWS;
    size_t d = chunk->width, n = 0, rows = chunk->count;
#pragma omp simd reduction(+ : n)
    for (size_t i = 0; i < rows; i++) {
        n += share[i] > 0;
    }
    if (n == 0) {
        return;
    }
    /* Picking rows out pays only if they are few, or each costs much. */
    if (d <= SMALL && 3 * n > rows) {
        weigh_rows(self, chunk, k, NULL, n = rows, record);
    } else {
        weigh_rows(self, chunk, k, self->members, bc_assignment_members(self, rows, k), record);
    }
    if (bc_matrix_size(self->kernels.shape) == d) {
        return;
    }
    if (d <= SMALL) {
        for (size_t j = 0; j < d; j += 4) {
            const double *y = self->work + j * STRIDE;
            bc_add_dots((bc_columns){y, bc_min(4, d - j), STRIDE}, (bc_columns){y, d - j, STRIDE},
                        n, record + 1 + d + j * d + j, d);
        }
    } else {
        cblas_dsyrk(CblasColMajor, CblasLower, CblasTrans, (int)d, (int)n, 1, self->work, STRIDE, 1,
                    record + 1 + d, (int)d);
    }
}

void bc_assignment_add(bc_assignment *self, const bc_rows *chunk, double *totals) {
    int rows = (int)chunk->count;
    totals[BC_TOTAL_SCORE] += cblas_ddot(rows, chunk->weights, 1, self->log_totals, 1);
    totals[BC_TOTAL_ENTROPY] += cblas_ddot(rows, chunk->weights, 1, self->entropies, 1);
    for (size_t k = 0; k < self->kernels.count; k++) {
        add_members(self, chunk, k,
                    totals + BC_TOTAL_MOMENTS + k * bc_record_size(self->kernels.shape));
    }
}

void bc_totals_centre(const bc_kernels *kernels, double *totals) {
    for (size_t k = 0; k < kernels->count; k++) {
        bc_moments_centre(kernels->shape,
                          totals + BC_TOTAL_MOMENTS + k * bc_record_size(kernels->shape),
                          bc_kernel_at(kernels, k) + 1);
    }
}
