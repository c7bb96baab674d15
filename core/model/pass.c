#include "core/model/pass.h"

#include <string.h>

enum {
    BLOCKS_WANTED = 64,
    LEAST_BLOCK_ROWS = 1024,
    MOST_BLOCK_ROWS = 65536,
    WINDOW_SUMS = 1 << 20 /* doubles held for the blocks that run before a join */
};

int64_t bc_block_rows(int64_t span) {
    size_t chunks = (size_t)span / BC_CHUNK_ROWS / BLOCKS_WANTED + 1;
    return (int64_t)bc_min(bc_max(chunks * BC_CHUNK_ROWS, LEAST_BLOCK_ROWS), MOST_BLOCK_ROWS);
}

bc_status bc_pass_run_block(const bc_pass *pass, int64_t first, int64_t count, double *sums,
                            bc_buffer *records, bc_error *error) {
    const bc_data *data = pass->data;
    BC_SCRATCH(scratch);
    /* Columns exactly 4 KiB apart would compete for the same cache sets. */
    bc_rows room = bc_rows_new(&scratch, data->rows ? 0 : BC_CHUNK_ROWS + 8, data->model->width);
    bc_block block = {.model = data->model,
                      .data = data,
                      .first = first,
                      .count = count,
                      .input = {pass->input, pass->input_size, false},
                      .sums = sums,
                      .records = records,
                      .work = BC_RESERVE(&scratch, double, data->model->work_size),
                      .arena = &scratch};
    BC_TRY(bc_arena_status(&scratch, error));
    if (pass->kind->begin) {
        BC_TRY(pass->kind->begin(&block, error));
        BC_TRY(bc_arena_status(&scratch, error));
    }
    for (int64_t done = 0; done < count && pass->kind->add; done += BC_CHUNK_ROWS) {
        BC_TRY(bc_checkpoint(data->runtime, error));
        size_t taken = bc_min(BC_CHUNK_ROWS, (size_t)(count - done));
        bc_rows chunk = bc_data_chunk(data, first + done, taken, &room, block.work);
        if (chunk.count > 0) {
            BC_TRY(pass->kind->add(&block, &chunk, error));
        }
    }
    if (pass->kind->end) {
        BC_TRY(pass->kind->end(&block, error));
    }
    return bc_buffer_status(records, error);
}

bc_status bc_pass_join(const bc_pass *pass, const double *sums, const void *records, size_t size,
                       bc_error *error) {
    for (size_t i = 0; i < pass->sum_count; i++) {
        pass->sums[i] += sums[i];
    }
    if (size > 0 && pass->consume) {
        return pass->consume(pass->context, records, size, error);
    }
    if (size > 0 && pass->records) {
        bc_buffer_append(pass->records, records, size);
        return bc_buffer_status(pass->records, error);
    }
    return BC_OK;
}

/* Blocks that run at the same time, and are then joined in order. */
typedef struct {
    const bc_pass *pass;
    int64_t span, block_rows, first;
    size_t sum_stride;
    double *sums;
    bc_buffer *records;
} block_window;

static bc_status run_in_window(void *context, size_t index, bc_error *error) {
    const block_window *window = context;
    int64_t first = window->first + (int64_t)index * window->block_rows;
    int64_t count = (int64_t)bc_min((size_t)window->block_rows, (size_t)(window->span - first));
    double *sums = window->sums + index * window->sum_stride;
    memset(sums, 0, window->pass->sum_count * sizeof *sums);
    return bc_pass_run_block(window->pass, first, count, sums, &window->records[index], error);
}

static bc_status run_window(block_window *window, size_t count, bc_error *error) {
    const bc_pass *pass = window->pass;
    bc_status status = bc_for_each(pass->data->runtime, count, run_in_window, window, error);
    for (size_t i = 0; i < count; i++) {
        bc_buffer *records = &window->records[i];
        if (status == BC_OK) {
            status = bc_pass_join(pass, window->sums + i * window->sum_stride, records->bytes,
                                  records->size, error);
        }
        bc_buffer_free(records);
    }
    return status;
}

bc_status bc_pass_run(const bc_pass *pass, bc_error *error) {
    const bc_data *data = pass->data;
    for (size_t i = 0; i < pass->sum_count; i++) {
        pass->sums[i] = 0;
    }
    bc_executor *executor = data->runtime->executor;
    if (executor && executor->send_pass && data->binding) {
        return executor->send_pass(executor, pass, error);
    }
    /* The padding keeps two threads' sums off one cache line. */
    block_window window = {
        .pass = pass, .span = bc_data_span(data), .sum_stride = pass->sum_count + 16};
    window.block_rows = bc_block_rows(window.span);
    size_t left = (size_t)((window.span + window.block_rows - 1) / window.block_rows);
    size_t threads = bc_runtime_threads(data->runtime);
    size_t most = pass->consume ? 2 * threads : bc_max(threads, WINDOW_SUMS / window.sum_stride);
    most = bc_min(threads > 1 ? most : 1, left);

    BC_SCRATCH(scratch);
    window.sums = BC_RESERVE(&scratch, double, most *window.sum_stride);
    window.records = BC_NEW(&scratch, bc_buffer, most);
    BC_TRY(bc_arena_status(&scratch, error));
    while (left > 0) {
        size_t count = bc_min(most, left);
        BC_TRY(run_window(&window, count, error));
        window.first += (int64_t)count * window.block_rows;
        left -= count;
    }
    return BC_OK;
}
