#include "server/ingest/block.h"

enum { MOST_ROWS = 1 << 14, MOST_VALUES = 1 << 22, PAGE_VALUES = 512, LINE_VALUES = 8 };

ingest_block ingest_block_new(store_dataset_writer *writer, const bool *wanted, bc_arena *arena) {
    size_t capacity = bc_min(bc_min(MOST_ROWS, MOST_VALUES / writer->fields), writer->rows);
    /* Columns a whole number of pages apart would compete for one cache set. */
    size_t stride = capacity + (capacity % PAGE_VALUES == 0 ? LINE_VALUES : 0);
    return (ingest_block){.writer = writer,
                          .wanted = wanted,
                          .values = BC_RESERVE(arena, double, stride * writer->fields),
                          .capacity = capacity,
                          .stride = stride};
}

bc_status ingest_block_end_row(ingest_block *block, bc_error *error) {
    block->rows++;
    if (block->rows < block->capacity && block->first_row + block->rows < block->writer->rows) {
        return BC_OK;
    }
    for (size_t field = 0; field < block->writer->fields; field++) {
        if (!block->wanted || block->wanted[field]) {
            BC_TRY(store_dataset_write_values(block->writer, field, block->first_row,
                                              block->values + field * block->stride, block->rows,
                                              error));
        }
    }
    block->first_row += block->rows;
    block->rows = 0;
    return BC_OK;
}
