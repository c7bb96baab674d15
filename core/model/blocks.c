#include "core/model/blocks.h"

#include "core/base/products.h"
#include "core/base/simd.h"
#include "core/model/groups.h"

#include <string.h>

enum { FEW_COEFFICIENTS = 512 };

BC_KERNEL size_t bc_block_places(const bc_row_block *block, const bc_rows *rows, int32_t *places,
                                 double *present) {
    const double *levels = bc_rows_column(rows, (size_t)block->level_at);
    double width = (double)block->width;
    size_t count = rows->count, found = 0;
#pragma omp simd reduction(+ : found)
    for (size_t i = 0; i < count; i++) {
        double level = levels[i];
        present[i] = level >= 0 ? 1 : 0;
        places[i] = (int32_t)((level >= 0 ? level : 0) * width);
        found += level >= 0;
    }
    return count - found;
}

void bc_block_scale(const bc_row_block *block, const bc_rows *rows, size_t t, const double *v,
                    double *out) {
    if (block->values_at >= 0) {
        bc_multiply(bc_rows_column(rows, (size_t)block->values_at + t), v, rows->count, out);
    } else if (out != v) {
        memcpy(out, v, rows->count * sizeof *out);
    }
}

BC_KERNEL static void add_looked_up(size_t count, const int32_t *places, const double *values,
                                    const double *coefficients, double *eta) {
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        eta[i] += values[i] * coefficients[places[i]];
    }
}

/* The same for four draws, of a block with few coefficients. Each row fetches its four at once, and
 * four rows are then turned so that each draw has a register. */
BC_KERNEL static void add_looked_up_by_four(size_t count, const int32_t *places,
                                            const double *values, const double *coefficients,
                                            size_t size, size_t dimension, double *eta) {
    bc_lanes table[FEW_COEFFICIENTS];
    for (size_t j = 0; j < size; j++) {
        const double *own = coefficients + j;
        table[j] = (bc_lanes){own[0], own[dimension], own[2 * dimension], own[3 * dimension]};
    }
    size_t i = 0;
    for (; i + BC_LANES <= count; i += BC_LANES) {
        bc_lanes found[BC_LANES], by = BC_LANES_AT(values + i);
        BC_UNROLLED(k, BC_LANES) {
            found[k] = table[places[i + k]];
        }
        bc_turn_lanes(found);
        BC_UNROLLED(s, BC_LANES) {
            *(bc_lanes *)(eta + s * count + i) += by * found[s];
        }
    }
    for (; i < count; i++) {
        BC_UNROLLED(s, BC_LANES) {
            eta[s * count + i] += values[i] * table[places[i]][s];
        }
    }
}

BC_KERNEL static void add_constant(size_t count, double value, double *eta) {
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        eta[i] += value;
    }
}

static void add_unseen(const bc_row_block *block, const bc_rows *rows, const double *theta,
                       double *eta) {
    const double *levels = bc_rows_column(rows, (size_t)block->level_at);
    for (size_t i = 0; i < rows->count; i++) {
        if (levels[i] < BC_NO_LEVEL) {
            double effects[BC_MAX_GROUP_TERMS];
            bc_group_draw_level(block->group, theta, (uint64_t)-levels[i], effects);
            for (size_t t = 0; t < block->width; t++) {
                size_t column = (size_t)block->values_at + t;
                eta[i] += effects[t] * (block->values_at < 0 ? 1 : bc_rows_column(rows, column)[i]);
            }
        }
    }
}

static void add_indexed(const bc_row_block *block, const bc_rows *rows, const double *thetas,
                        size_t dimension, size_t draws, double *eta) {
    int32_t places[BC_CHUNK_ROWS];
    double present[BC_CHUNK_ROWS], scaled[BC_CHUNK_ROWS];
    size_t count = rows->count, absent = bc_block_places(block, rows, places, present);
    double *values = block->values_at < 0 ? present : scaled;
    for (size_t t = 0; t < block->width; t++) {
        bc_block_scale(block, rows, t, present, values);
        size_t size = block->levels * block->width - t, s = 0;
        for (; size <= bc_min(count, FEW_COEFFICIENTS) && s + BC_LANES <= draws; s += BC_LANES) {
            add_looked_up_by_four(count, places, values, thetas + s * dimension + block->first + t,
                                  size, dimension, eta + s * count);
        }
        for (; s < draws; s++) {
            add_looked_up(count, places, values, thetas + s * dimension + block->first + t,
                          eta + s * count);
        }
    }
    for (size_t s = 0; absent > 0 && block->group && s < draws; s++) {
        add_unseen(block, rows, thetas + s * dimension, eta + s * count);
    }
}

static bc_columns values_of(const bc_row_block *block, const bc_rows *rows) {
    return (bc_columns){bc_rows_column(rows, (size_t)block->values_at), block->width, rows->stride};
}

static bool is_dense(const bc_row_block *block) {
    return block->level_at < 0 && block->values_at >= 0;
}

void bc_predictor_values(const bc_predictor *predictor, const bc_rows *rows, const double *thetas,
                         size_t dimension, size_t draws, double *eta) {
    const bc_row_block *block = predictor->blocks, *end = block + predictor->block_count;
    const double *offset =
        predictor->offset_at < 0 ? NULL : bc_rows_column(rows, (size_t)predictor->offset_at);
    size_t count = rows->count;
    if (block < end && is_dense(block)) {
        bc_combine(values_of(block, rows), count,
                   (bc_columns){thetas + block->first, draws, dimension}, offset, eta);
        block++;
    } else {
        for (size_t s = 0; s < draws; s++) {
            offset ? memcpy(eta + s * count, offset, count * sizeof *eta)
                   : memset(eta + s * count, 0, count * sizeof *eta);
        }
    }
    if (predictor->shift != 0) {
        add_constant(draws * count, predictor->shift, eta);
    }
    for (; block < end; block++) {
        if (block->level_at >= 0) {
            add_indexed(block, rows, thetas, dimension, draws, eta);
        } else if (is_dense(block)) {
            bc_combine(values_of(block, rows), count,
                       (bc_columns){thetas + block->first, draws, dimension}, eta, eta);
        } else {
            for (size_t s = 0; s < draws; s++) {
                add_constant(count, thetas[s * dimension + block->first], eta + s * count);
            }
        }
    }
}

static void add_indexed_gradient(const bc_row_block *block, const bc_rows *rows, const double *v,
                                 double *gradient) {
    int32_t places[BC_CHUNK_ROWS];
    double present[BC_CHUNK_ROWS], scaled[BC_CHUNK_ROWS];
    size_t count = rows->count;
    if (bc_block_places(block, rows, places, present) > 0) {
        bc_multiply(present, v, count, present);
        v = present;
    }
    for (size_t t = 0; t < block->width; t++) {
        double *sums = gradient + block->first + t;
        bc_block_scale(block, rows, t, v, scaled);
        for (size_t i = 0; i < count; i++) {
            sums[places[i]] += scaled[i];
        }
    }
}

void bc_predictor_add_gradient(const bc_predictor *predictor, const bc_rows *rows, const double *v,
                               double *gradient) {
    for (size_t b = 0; b < predictor->block_count; b++) {
        const bc_row_block *block = &predictor->blocks[b];
        if (block->level_at >= 0) {
            add_indexed_gradient(block, rows, v, gradient);
        } else if (is_dense(block)) {
            bc_add_column_dots(values_of(block, rows), v, rows->count, gradient + block->first);
        } else {
            gradient[block->first] += bc_sum(v, rows->count);
        }
    }
}

void bc_predictor_add_partial(const bc_predictor *predictor, const bc_rows *rows, const double *v,
                              size_t coordinate, double *out) {
    for (size_t b = 0; b < predictor->block_count; b++) {
        const bc_row_block *block = &predictor->blocks[b];
        size_t place = coordinate - block->first, level = place / block->width;
        if (coordinate < block->first || level >= block->levels) {
            continue;
        }
        double scaled[BC_CHUNK_ROWS];
        bc_block_scale(block, rows, place % block->width, v, scaled);
        const double *levels =
            block->level_at < 0 ? NULL : bc_rows_column(rows, (size_t)block->level_at);
        for (size_t i = 0; i < rows->count; i++) {
            out[i] += !levels || levels[i] == (double)level ? scaled[i] : 0;
        }
    }
}
