#include "core/model/gather.h"

static size_t count_below(const int64_t *positions, size_t count, int64_t bound) {
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = (low + high) / 2;
        if (positions[middle] < bound) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static bc_status gather_block(bc_block *block, bc_error *error) {
    size_t count = block->input.size / sizeof(int64_t);
    bc_reader input = block->input;
    const int64_t *positions = BC_TAKE(&input, int64_t, count);
    size_t from = count_below(positions, count, block->first);
    size_t to = count_below(positions, count, block->first + block->count);
    bc_rows rows;
    BC_TRY(bc_data_gather(block->data, positions + from, to - from, block->arena, &rows, error));
    bc_rows_pack(&rows, block->records);
    return BC_OK;
}

const bc_pass_kind bc_gather_pass = {.name = "gather", .end = gather_block};

static bc_status append_rows(void *context, const void *records, size_t size, bc_error *error) {
    bc_rows *rows = context, more;
    BC_SCRATCH(scratch);
    BC_TRY(bc_rows_unpack(records, size, rows->width, &scratch, &more, error));
    if (more.count > rows->stride - rows->count) {
        return BC_FAIL(error, BC_ERR_WORKER, "A worker gave more rows than it was asked for.");
    }
    bc_rows_append_all(rows, &more);
    return BC_OK;
}

bc_status bc_gather_by_pass(const bc_data *data, const int64_t *positions, size_t count,
                            bc_rows *rows, bc_error *error) {
    bc_pass pass = {.kind = &bc_gather_pass,
                    .data = data,
                    .input = positions,
                    .input_size = count * sizeof *positions,
                    .consume = append_rows,
                    .context = rows};
    return count > 0 ? bc_pass_run(&pass, error) : BC_OK;
}
