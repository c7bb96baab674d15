#include "core/model/series.h"

#include "core/base/products.h"
#include "core/base/simd.h"
#include "core/model/families/regression.h"

#include <string.h>

enum { FEWEST_ROWS = 100000, FEWEST_DRAWS = 16, TERMS = BC_SERIES_TERMS };

/* A panel of rows at a panel of draws stays in registers. Both are padded with zeros. */
enum { PANEL = BC_FLOAT_LANES };
typedef bc_float_lanes lanes;
typedef int32_t flags __attribute__((vector_size(PANEL * sizeof(int32_t))));

/* Of a predictor from its centre. */
static const float farthest = 0.5F;

typedef struct {
    size_t draws;
    const double *thetas;
    double *center, *values;
    float *steps;   /* from the centre: [panels × dimension × PANEL] */
    float *columns; /* the chunk's, likewise */
    float *series;  /* [TERMS × BC_CHUNK_ROWS] */
} series_state;

bool bc_series_applies(const bc_data *data, size_t draws) {
    const bc_model *model = data->model;
    const bc_distribution *distribution = model->family->distribution;
    if (data->rows || bc_data_count(data) < FEWEST_ROWS || draws < FEWEST_DRAWS || !distribution ||
        !distribution->series || model->predictors->block_count != 1) {
        return false;
    }
    const bc_row_block *block = model->predictors->blocks;
    return block->level_at < 0 && block->values_at >= 0 && block->width == model->dimension;
}

static bc_status begin(bc_block *block, bc_error *error) {
    bc_arena *arena = block->arena;
    bc_reader input = block->input;
    size_t d = block->model->dimension, draws = input.size / sizeof(double) / d;
    series_state s = {.draws = draws,
                      .thetas = BC_TAKE(&input, double, (draws * d)),
                      .center = BC_NEW(arena, double, d),
                      .values = BC_RESERVE(arena, double, BC_CHUNK_ROWS),
                      .steps = BC_NEW(arena, float, ((draws + PANEL) * d)),
                      .columns = BC_RESERVE(arena, float, (d * BC_CHUNK_ROWS)),
                      .series = BC_RESERVE(arena, float, ((size_t)TERMS * BC_CHUNK_ROWS))};
    block->state = BC_COPY(arena, series_state, &s, 1);
    BC_TRY(bc_arena_status(arena, error));
    BC_TRY(bc_reader_status(&input, error));
    for (size_t t = 0; t < draws; t++) {
        for (size_t j = 0; j < d; j++) {
            s.center[j] += s.thetas[t * d + j] / (double)draws;
        }
    }
    for (size_t t = 0; t < draws; t++) {
        float *steps = s.steps + t / PANEL * d * PANEL + t % PANEL;
        for (size_t j = 0; j < d; j++) {
            steps[j * PANEL] = (float)(s.thetas[t * d + j] - s.center[j]);
        }
    }
    return BC_OK;
}

BC_KERNEL static void fill_panels(const double *values, size_t count, size_t d, float *out) {
    size_t i = 0;
    for (; i + PANEL <= count; i += PANEL, out += d * PANEL) {
#pragma omp simd
        for (size_t k = 0; k < PANEL; k++) {
            out[k] = (float)values[i + k];
        }
    }
    for (size_t k = 0; i < count && k < PANEL; k++) {
        out[k] = i + k < count ? (float)values[i + k] : 0;
    }
}

/* For a panel of draws, Σ_i Σ_k series[k][i] · change_i^(k + 1), or NaN if a change is too far. */
BC_KERNEL static void sum_series(const series_state *s, const float *steps, size_t count, size_t d,
                                 double *sums) {
    lanes totals[PANEL] = {{0}};
    flags far[PANEL] = {{0}};
    for (size_t i = 0; i < count; i += PANEL) {
        const lanes *columns = (const lanes *)(s->columns + i * d);
        const lanes *series = (const lanes *)(s->series + i);
        lanes changes[PANEL] = {{0}};
        for (size_t j = 0; j < d; j++) {
            BC_UNROLLED(t, PANEL) {
                changes[t] += steps[j * PANEL + t] * columns[j];
            }
        }
        BC_UNROLLED(t, PANEL) {
            lanes value = series[(size_t)(TERMS - 1) * (BC_CHUNK_ROWS / PANEL)];
            BC_UNROLLED(k, TERMS - 1) {
                value = value * changes[t] + series[(TERMS - 2 - k) * (BC_CHUNK_ROWS / PANEL)];
            }
            totals[t] += value * changes[t];
            far[t] |= changes[t] * changes[t] > farthest * farthest;
        }
    }
    for (size_t t = 0; t < PANEL; t++) {
        sums[t] = 0;
        for (size_t k = 0; k < PANEL; k++) {
            sums[t] += far[t][k] ? NAN : totals[t][k];
        }
    }
}

/* Gives the chunk's log-likelihood at the centre. */
static double expand(const bc_block *block, const bc_rows *chunk) {
    const series_state *s = block->state;
    const bc_model *model = block->model;
    size_t n = chunk->count, first = (size_t)model->predictors->blocks->values_at;
    for (size_t j = 0; j < model->dimension; j++) {
        fill_panels(bc_rows_column(chunk, first + j), n, model->dimension, s->columns + j * PANEL);
    }
    if (n % PANEL) {
        memset(s->series, 0, sizeof(float) * TERMS * BC_CHUNK_ROWS);
    }
    bc_outcomes at = bc_regression_outcomes(model, chunk, s->center, 1, block->work);
    model->family->distribution->series(&at, s->values, s->series);
    return bc_dot(chunk->weights, s->values, n);
}

static bc_status add(bc_block *block, const bc_rows *chunk, bc_error *error) {
    (void)error;
    const series_state *s = block->state;
    size_t n = chunk->count, d = block->model->dimension;
    double at_center = expand(block, chunk);
    for (size_t first = 0; first < s->draws; first += PANEL) {
        double changes[PANEL];
        sum_series(s, s->steps + first * d, n, d, changes);
        for (size_t t = first; t < bc_min(first + PANEL, s->draws); t++) {
            double sum = at_center + changes[t - first];
            if (isfinite(sum)) {
                block->sums[t] += sum;
            } else {
                bc_regression_add_log_likelihood(block->model, chunk, s->thetas + t * d, 1,
                                                 block->sums + t, block->work);
            }
        }
    }
    return BC_OK;
}

const bc_pass_kind bc_series_pass = {.name = "series", .begin = begin, .add = add};
