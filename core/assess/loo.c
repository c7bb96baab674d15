#include "core/assess/loo.h"

#include "core/infer/predict.h"

#include <math.h>

enum { BATCH_ROWS = 64 };

static const char stage[] = "leaving rows out";

typedef struct {
    bc_fit_draws draws;
    bc_psis psis;
    double *values; /* [BC_CHUNK_DRAWS × BATCH_ROWS], as the family gives them */
    double *table;  /* [BATCH_ROWS × draws] */
} validator;

size_t bc_loo_memory(const bc_model *model, size_t draws, int64_t rows, size_t threads) {
    /* A pass keeps two blocks' records a thread, in buffers that grow by doubling. */
    size_t records = 4 * (size_t)bc_block_rows(rows) * (sizeof(bc_loo_row) / sizeof(double));
    size_t own = BATCH_ROWS * (BC_CHUNK_DRAWS + draws) + 8 * draws + records;
    return bc_fitted_pass_memory(model, draws, own, threads);
}

static bc_status begin(bc_block *block, bc_error *error) {
    bc_reader input = block->input;
    bc_fit_draws draws = bc_take_draws(&input, block->model);
    BC_TRY(bc_reader_status(&input, error));
    validator state = {draws, bc_psis_new(block->arena, draws.count),
                       BC_RESERVE(block->arena, double, (size_t)BC_CHUNK_DRAWS *BATCH_ROWS),
                       BC_RESERVE(block->arena, double, BATCH_ROWS *draws.count)};
    block->state = BC_COPY(block->arena, validator, &state, 1);
    return BC_OK;
}

static void fill_table(const bc_block *block, const bc_rows *rows) {
    const validator *self = block->state;
    const bc_model *model = block->model;
    size_t draws = self->draws.count, n = rows->count;
    for (size_t first = 0; first < draws; first += BC_CHUNK_DRAWS) {
        size_t count = bc_min(BC_CHUNK_DRAWS, draws - first);
        model->family->log_likelihood(model, rows, self->draws.thetas + first * model->dimension,
                                      count, self->values, block->work);
        for (size_t i = 0; i < n; i++) {
            for (size_t s = 0; s < count; s++) {
                self->table[i * draws + first + s] = self->values[s * n + i];
            }
        }
    }
}

static bc_status add(bc_block *block, const bc_rows *chunk, bc_error *error) {
    const validator *self = block->state;
    const bc_model *model = block->model;
    bc_loo_row *records = bc_buffer_extend(block->records, chunk->count * sizeof *records);
    BC_TRY(bc_buffer_status(block->records, error));
    bool responds = model->family->response != BC_RESPONSE_NONE;
    const double *observed = responds ? bc_observed(block->data, chunk, block->work) : NULL;
    for (size_t i = 0; i < chunk->count; i++) {
        records[i] = (bc_loo_row){.row = chunk->ids[i],
                                  .weight = chunk->weights[i],
                                  .observed = observed ? observed[i] : 0};
    }
    double shift = bc_log_density_scale(model);
    for (size_t first = 0; first < chunk->count; first += BATCH_ROWS) {
        BC_TRY(bc_checkpoint(block->data->runtime, error));
        bc_rows rows = bc_rows_slice(chunk, first, BATCH_ROWS);
        fill_table(block, &rows);
        for (size_t i = 0; i < rows.count; i++) {
            bc_left_out *found = &records[first + i].left_out;
            *found = bc_psis_leave_out(&self->psis, self->table + i * self->draws.count,
                                       fmin(rows.weights[i], 1));
            found->elpd -= shift;
            found->lpd -= shift;
        }
    }
    return BC_OK;
}

const bc_pass_kind bc_loo_pass = {.name = "loo", .begin = begin, .add = add};

typedef struct {
    const bc_data *data;
    bc_loo_taker *take;
    void *context;
} delivery;

static bc_status deliver(void *context, const void *records, size_t size, bc_error *error) {
    const delivery *to = context;
    const bc_loo_row *rows = records;
    double reached = 0;
    for (size_t i = 0; i < size / sizeof *rows; i++) {
        to->take(to->context, &rows[i]);
        reached = rows[i].row;
    }
    return bc_reach_row(to->data, stage, reached, error);
}

bc_status bc_loo(const bc_data *data, bc_fit_draws draws, bc_loo_taker *take, void *context,
                 bc_error *error) {
    BC_SCRATCH_BUFFER(input);
    bc_pack_draws(&input, data->model, draws);
    BC_TRY(bc_buffer_status(&input, error));
    bc_pass pass = {.kind = &bc_loo_pass,
                    .data = data,
                    .input = input.bytes,
                    .input_size = input.size,
                    .consume = deliver,
                    .context = &(delivery){data, take, context}};
    bc_progress(data->runtime, stage, 0);
    return bc_pass_run(&pass, error);
}

/* West's (1979) update. */
void bc_row_total_add(bc_row_total *total, double value, double weight) {
    double miss = value - total->mean;
    total->weight += weight;
    total->sum += weight * value;
    total->mean += miss * weight / total->weight;
    total->squares += weight * miss * (value - total->mean);
}

double bc_row_total_error(const bc_row_total *total) {
    return total->weight > 1 ? sqrt(total->squares * total->weight / (total->weight - 1)) : NAN;
}
