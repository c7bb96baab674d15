#include "core/model/walk.h"

bc_status bc_data_walk(const bc_data *data, bc_visit *visit, void *context, bc_error *error) {
    BC_SCRATCH(scratch);
    bc_rows room = bc_rows_new(&scratch, BC_CHUNK_ROWS, data->model->width);
    double *work = BC_NEW(&scratch, double, data->model->work_size);
    BC_TRY(bc_arena_status(&scratch, error));

    int64_t span = bc_data_span(data), positions[BC_CHUNK_ROWS];
    for (int64_t first = 0; first < span; first += BC_CHUNK_ROWS) {
        BC_TRY(bc_checkpoint(data->runtime, error));
        size_t count = bc_min(BC_CHUNK_ROWS, (size_t)(span - first));
        bc_rows chunk = bc_data_chunk(data, first, count, &room, work);
        for (size_t i = 0; i < chunk.count; i++) {
            positions[i] = data->binding ? chunk.ids[i] : first + (int64_t)i;
        }
        if (chunk.count > 0) {
            visit(context, &chunk, positions, work);
        }
    }
    return BC_OK;
}
