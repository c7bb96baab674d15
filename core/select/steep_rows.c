#include "core/select/steep_rows.h"

#include "core/base/simd.h"
#include "core/model/families/survival.h"
#include "core/model/series.h"

#include <string.h>

enum { PROBES = 4 };

/* A predictor's standard deviation, in logits or the like. */
static const double steep_spread = 0.7;

/* The pass's input. Then come the first draws less the mode, and the input of the pass that sums.
 */
typedef struct {
    double most_spread;
    uint64_t by_series;
} pass_head;

typedef struct {
    const pass_head *head;
    const double *probes;
    const bc_pass_kind *summing;
    bc_block inner;
    double changes[PROBES * BC_CHUNK_ROWS];
} pass_state;

static bc_status begin(bc_block *block, bc_error *error) {
    pass_state *state = block->state = BC_RESERVE(block->arena, pass_state, 1);
    BC_TRY(bc_arena_status(block->arena, error));
    state->inner = *block;
    state->inner.sums++;
    state->head = BC_TAKE(&state->inner.input, pass_head, 1);
    state->probes = BC_TAKE(&state->inner.input, double, (PROBES * block->model->dimension));
    BC_TRY(bc_reader_status(&state->inner.input, error));
    state->summing = state->head->by_series ? &bc_series_pass : &bc_log_likelihood_pass;
    return state->summing->begin(&state->inner, error);
}

BC_KERNEL static size_t count_steep(const double *changes, size_t count, double most_spread) {
    size_t steep = 0;
#pragma omp simd reduction(+ : steep)
    for (size_t i = 0; i < count; i++) {
        double squares = 0;
        BC_UNROLLED(k, PROBES) {
            squares += changes[k * count + i] * changes[k * count + i];
        }
        steep += squares > PROBES * most_spread * most_spread;
    }
    return steep;
}

/* Sums: the steep rows, and then one a draw. */
static bc_status add(bc_block *block, const bc_rows *chunk, bc_error *error) {
    pass_state *state = block->state;
    const bc_model *model = block->model;
    for (size_t k = 0; k < model->predictor_count; k++) {
        if (model->predictors[k].varies) {
            bc_predictor change = bc_predictor_change(&model->predictors[k]);
            bc_predictor_values(&change, chunk, state->probes, model->dimension, PROBES,
                                state->changes);
            *block->sums +=
                (double)count_steep(state->changes, chunk->count, state->head->most_spread);
        }
    }
    return state->summing->add(&state->inner, chunk, error);
}

const bc_pass_kind bc_steep_rows_pass = {.name = "steep_rows", .begin = begin, .add = add};

bc_status bc_sums_and_steep_rows(const bc_data *data, const double *mode, bc_draws *draws,
                                 bool *steep, bc_error *error) {
    size_t d = data->model->dimension, count = draws->count;
    BC_SCRATCH(scratch);
    BC_SCRATCH_BUFFER(input);
    pass_head head = {steep_spread * fmin(bc_censored_scale(data->model, mode), 1),
                      bc_series_applies(data, count)};
    double *sums = BC_RESERVE(&scratch, double, 1 + count);
    bc_buffer_append(&input, &head, sizeof head);
    double *probes = bc_buffer_extend(&input, PROBES * d * sizeof(double));
    for (size_t k = 0; probes && k < PROBES * d; k++) {
        probes[k] = draws->thetas[k] - mode[k % d];
    }
    bc_buffer_append(&input, draws->thetas, count * d * sizeof(double));
    BC_TRY(bc_arena_status(&scratch, error));
    BC_TRY(bc_buffer_status(&input, error));
    bc_pass pass = {.kind = &bc_steep_rows_pass,
                    .data = data,
                    .input = input.bytes,
                    .input_size = input.size,
                    .sums = sums,
                    .sum_count = 1 + count};
    BC_TRY(bc_pass_run(&pass, error));
    *steep = sums[0] > 0;
    memcpy(draws->sums, sums + 1, count * sizeof *sums);
    return BC_OK;
}
