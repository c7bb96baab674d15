#include "core/model/families/mixture_components.h"

#include "core/base/products.h"
#include "core/model/families/shares.h"
#include "core/model/special.h"

void bc_component_factor(size_t columns, const double *component, double *factor) {
    for (size_t a = 0; a < columns; a++) {
        const double *row = component + bc_factor_at(columns, a, 0);
        for (size_t b = 0; b < columns; b++) {
            factor[a * columns + b] = b < a ? row[b] : 0;
        }
        factor[a * columns + a] = exp(row[a]);
    }
}

double bc_mixture_log_total(const bc_model *model, const double *theta) {
    return bc_log1p_exp(bc_log_sum_exp(theta, model->spec->components - 1));
}

bc_rows bc_whitened_rows(const bc_mixture_chunk *chunk, size_t k) {
    size_t width = chunk->columns + 1;
    return (bc_rows){.count = chunk->count,
                     .width = width,
                     .stride = chunk->count,
                     .values = chunk->whitened + k * width * chunk->count};
}

/* Solves L z = x - μ a column at a time, and sets scores[i] = log weight + log density. */
BC_KERNEL static void whiten(const bc_rows *rows, const double *component, double log_weight,
                             bc_rows whitened, double *scores) {
    size_t count = rows->count, columns = whitened.width - 1;
    double peak = log_weight - columns * BC_LOG_2PI / 2, *ones = whitened.values;
    for (size_t a = 0; a < columns; a++) {
        peak -= component[bc_factor_at(columns, a, a)];
    }
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        ones[i] = 1;
        scores[i] = peak;
    }
    whitened.values += whitened.stride;
    for (size_t a = 0; a < columns; a++) {
        const double *x = bc_rows_column(rows, a), *row = component + bc_factor_at(columns, a, 0);
        double *z = bc_rows_column(&whitened, a), mean = component[a], inverse = exp(-row[a]);
        bc_combine(bc_leading_columns(&whitened, a), count, (bc_columns){row, 1, a}, NULL, z);
#pragma omp simd
        for (size_t i = 0; i < count; i++) {
            z[i] = (x[i] - mean - z[i]) * inverse;
            scores[i] -= z[i] * z[i] / 2;
        }
    }
}

size_t bc_mixture_chunk_work(const bc_model *model) {
    return (1 + model->spec->components * (model->term_count + 2)) * BC_CHUNK_ROWS;
}

bc_mixture_chunk bc_mixture_evaluate(const bc_model *model, const bc_rows *rows,
                                     const double *theta, bool with_shares, double *work) {
    size_t count = rows->count, components = model->spec->components;
    bc_mixture_chunk chunk = {.count = count,
                              .columns = model->term_count,
                              .log_density = work,
                              .shares = work + count,
                              .whitened = work + (1 + components) * count,
                              .rest = work + bc_mixture_chunk_work(model)};
    double log_total = bc_mixture_log_total(model, theta);
    for (size_t k = 0; k < components; k++) {
        whiten(rows, theta + bc_component_at(model, k), (k > 0 ? theta[k - 1] : 0) - log_total,
               bc_whitened_rows(&chunk, with_shares ? k : 0), chunk.shares + k * count);
    }
    (with_shares ? bc_shares : bc_log_totals)(chunk.shares, components, count, chunk.log_density);
    return chunk;
}

void bc_add_component_moments(const bc_mixture_chunk *chunk, size_t k, const double *weights,
                              double *moments) {
    double own[BC_CHUNK_ROWS];
    bc_rows whitened = bc_whitened_rows(chunk, k);
    bc_multiply(weights, chunk->shares + k * chunk->count, chunk->count, own);
    bc_add_gram(bc_leading_columns(&whitened, whitened.width), own, whitened.count, moments,
                whitened.width, chunk->rest);
}
