#include "core/model/design/sweep.h"

enum { LEAST_BLOCK_ROWS = 32 * BC_CHUNK_ROWS };

size_t bc_sweep_blocks(const bc_table *table) {
    return bc_min(BC_MAX_SWEEP_BLOCKS, (size_t)table->rows / LEAST_BLOCK_ROWS + 1);
}

typedef struct {
    const bc_sweep *sweep;
    const bc_runtime *runtime;
} sweep_run;

static bc_status run_block(void *context, size_t block, bc_error *error) {
    const sweep_run *run = context;
    const bc_sweep *sweep = run->sweep;
    const bc_table *table = sweep->reader->table;
    BC_SCRATCH(scratch);
    double *work = BC_RESERVE(&scratch, double, sweep->work_size);
    BC_TRY(bc_arena_status(&scratch, error));
    size_t rows = (size_t)table->rows, blocks = bc_sweep_blocks(table);
    size_t chunks = (rows + BC_CHUNK_ROWS - 1) / BC_CHUNK_ROWS;
    for (size_t chunk = chunks * block / blocks; chunk < chunks * (block + 1) / blocks; chunk++) {
        int64_t ids[BC_CHUNK_ROWS];
        size_t first = chunk * BC_CHUNK_ROWS;
        bc_row_subset all = {.first = table->first_row + (int64_t)first,
                             .count = bc_min(BC_CHUNK_ROWS, rows - first)};
        bc_row_subset used = bc_select(sweep->reader, all, ids, work);
        BC_TRY(bc_checkpoint(run->runtime, error));
        BC_TRY(sweep->add(sweep->context, block, &used, work, error));
    }
    return BC_OK;
}

bc_status bc_sweep_run(const bc_sweep *sweep, const bc_runtime *runtime, bc_error *error) {
    sweep_run run = {sweep, runtime};
    return bc_for_each(runtime, bc_sweep_blocks(sweep->reader->table), run_block, &run, error);
}
