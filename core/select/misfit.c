#include "core/select/misfit.h"

#include "core/select/projection.h"
#include "core/select/rank.h"

#include <cblas.h>
#include <math.h>

enum { ROWS_A_BLOCK = 8 };

/* Input: a projection, then the centred error at its draws. */
typedef struct {
    bc_projection projection;
    const double *errors;
    double *vectors, *work;
    bc_rows best; /* each weight is that row's correlation */
} misfit_block;

static bc_status begin_misfit(bc_block *block, bc_error *error) {
    misfit_block *state = block->state = BC_NEW(block->arena, misfit_block, 1);
    BC_TRY(bc_arena_status(block->arena, error));
    bc_reader input = block->input;
    BC_TRY(bc_projection_unpack(&input, block->model, &state->projection, error));
    state->errors = BC_TAKE(&input, double, state->projection.length);
    state->vectors = BC_RESERVE(block->arena, double, state->projection.length *BC_CHUNK_ROWS);
    state->work = BC_RESERVE(block->arena, double, bc_projection_work(block->model));
    state->best = bc_rows_new(block->arena, ROWS_A_BLOCK, block->model->width);
    return bc_reader_status(&input, error);
}

/* Keeps the row if there is room, or in place of the least correlated. */
static void offer(bc_rows *best, const bc_rows *chunk, size_t index, double correlation) {
    if (best->count < ROWS_A_BLOCK) {
        bc_rows_append(best, chunk, index, correlation);
        return;
    }
    bc_rows place = *best;
    place.count = 0;
    for (size_t k = 1; k < ROWS_A_BLOCK; k++) {
        place.count = best->weights[k] < best->weights[place.count] ? k : place.count;
    }
    if (correlation > best->weights[place.count]) {
        bc_rows_append(&place, chunk, index, correlation);
    }
}

static bc_status add_misfit(bc_block *block, const bc_rows *chunk, bc_error *error) {
    (void)error;
    misfit_block *state = block->state;
    int length = (int)state->projection.length;
    bc_project(&state->projection, block->model, chunk, state->vectors, state->work);
    for (size_t i = 0; i < chunk->count; i++) {
        const double *vector = state->vectors + i * state->projection.length;
        double correlation = cblas_ddot(length, vector, 1, state->errors, 1) /
                             sqrt(cblas_ddot(length, vector, 1, vector, 1));
        if (correlation > 0) {
            offer(&state->best, chunk, i, correlation);
        }
    }
    return BC_OK;
}

static bc_status end_misfit(bc_block *block, bc_error *error) {
    bc_rows_pack(&((misfit_block *)block->state)->best, block->records);
    return bc_buffer_status(block->records, error);
}

const bc_pass_kind bc_misfit_pass = {
    .name = "misfit", .begin = begin_misfit, .add = add_misfit, .end = end_misfit};

bc_status bc_misfit_rows(const bc_data *data, const bc_evidence *evidence, size_t count,
                         bc_arena *arena, bc_rows *rows, bc_error *error) {
    BC_SCRATCH(scratch);
    BC_SCRATCH_BUFFER(input);
    BC_SCRATCH_BUFFER(records);
    double *centred = BC_COPY(&scratch, double, evidence->errors, evidence->count);
    BC_TRY(bc_arena_status(&scratch, error));
    bc_projection projection = {.length = evidence->count, .thetas = evidence->thetas};
    bc_projection_centre(&projection, centred);
    bc_projection_pack(&projection, data->model, &input);
    bc_buffer_append(&input, centred, evidence->count * sizeof *centred);
    BC_TRY(bc_buffer_status(&input, error));
    bc_pass pass = {.kind = &bc_misfit_pass,
                    .data = data,
                    .input = input.bytes,
                    .input_size = input.size,
                    .records = &records};
    BC_TRY(bc_pass_run(&pass, error));

    bc_rows found;
    BC_TRY(
        bc_rows_unpack(records.bytes, records.size, data->model->width, &scratch, &found, error));
    bc_ranked *ranked = BC_RESERVE(&scratch, bc_ranked, found.count);
    *rows = bc_rows_new(arena, bc_min(count, found.count), found.width);
    BC_TRY(bc_arena_status(&scratch, error));
    BC_TRY(bc_arena_status(arena, error));
    for (size_t i = 0; i < found.count; i++) {
        ranked[i] = (bc_ranked){found.weights[i], i};
    }
    bc_rank_split(ranked, found.count, rows->stride);
    for (size_t i = 0; i < rows->stride; i++) {
        bc_rows_append(rows, &found, ranked[i].index, 1);
    }
    return BC_OK;
}
