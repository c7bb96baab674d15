#include "server/store/dataset_text.h"

#include "core/base/arena.h"

#include <string.h>

/* A block is what finding one row reads and checks. */
enum { BLOCK_BYTES = 8 << 10, TRANSFER_BYTES = 1 << 20 };

bc_status store_text_create(store_text_writer *writer, const char *folder, bc_error *error) {
    BC_TRY(store_part_create(&writer->text, folder, "text", error));
    return store_part_create(&writer->index, folder, "index", error);
}

static void end_block(store_text_writer *writer) {
    const bc_buffer *pending = &writer->pending_text;
    if (pending->size > writer->block_start) {
        store_block_entry entry = {
            .end_row = (uint64_t)writer->rows,
            .end_offset = writer->text.size + pending->size,
            .checksum = store_checksum(pending->bytes + writer->block_start,
                                       pending->size - writer->block_start),
        };
        bc_buffer_append(&writer->pending_index, &entry, sizeof entry);
        writer->block_start = pending->size;
    }
}

static bc_status drain(bc_buffer *pending, store_part *part, bc_error *error) {
    BC_TRY(bc_buffer_status(pending, error));
    BC_TRY(store_part_write(part, part->size, pending->bytes, pending->size, error));
    pending->size = 0;
    return BC_OK;
}

bc_status store_text_flush(store_text_writer *writer, bc_error *error) {
    end_block(writer);
    writer->block_start = 0;
    BC_TRY(drain(&writer->pending_text, &writer->text, error));
    return drain(&writer->pending_index, &writer->index, error);
}

bc_status store_text_append(store_text_writer *writer, store_row row, bc_error *error) {
    uint64_t head = (uint64_t)row.line << STORE_ROW_SIZE_BITS | row.size;
    char *room = bc_buffer_extend(&writer->pending_text, sizeof head + row.size);
    if (!room) {
        return BC_FAIL_MEMORY(error);
    }
    memcpy(room, &head, sizeof head);
    memcpy(room + sizeof head, row.fields, row.size);
    writer->rows++;
    if (writer->pending_text.size - writer->block_start >= BLOCK_BYTES) {
        end_block(writer);
    }
    return writer->block_start >= TRANSFER_BYTES ? store_text_flush(writer, error) : BC_OK;
}

void store_text_close(store_text_writer *writer) {
    store_part_close(&writer->text);
    store_part_close(&writer->index);
    bc_buffer_free(&writer->pending_text);
    bc_buffer_free(&writer->pending_index);
}

/* Takes the row at `*used`, if all of it is there. */
static bool take_row(const bc_buffer *rows, size_t *used, store_row *row) {
    uint64_t head;
    if (rows->size - *used < sizeof head) {
        return false;
    }
    memcpy(&head, rows->bytes + *used, sizeof head);
    *row = (store_row){.fields = rows->bytes + *used + sizeof head,
                       .size = head & ((1U << STORE_ROW_SIZE_BITS) - 1),
                       .line = (int64_t)(head >> STORE_ROW_SIZE_BITS)};
    if (rows->size - *used - sizeof head < row->size) {
        return false;
    }
    *used += sizeof head + row->size;
    return true;
}

static bc_status read_more(const store_part *text, uint64_t offset, size_t size, bc_buffer *rows,
                           bc_error *error) {
    if (size == 0 || offset > text->size || size > text->size - offset) {
        return store_part_damaged(text, error);
    }
    char *room = bc_buffer_extend(rows, size);
    return room ? store_part_read(text, offset, room, size, error) : BC_FAIL_MEMORY(error);
}

bc_status store_text_next(store_text_scan *scan, store_row *row, bc_error *error) {
    bc_buffer *window = &scan->window;
    while (!take_row(window, &scan->used, row)) {
        if (scan->used > 0) {
            window->size -= scan->used;
            memmove(window->bytes, window->bytes + scan->used, window->size);
            scan->used = 0;
        }
        size_t size = bc_min(TRANSFER_BYTES, scan->text->size - scan->offset);
        BC_TRY(read_more(scan->text, scan->offset, size, window, error));
        scan->offset += size;
    }
    return BC_OK;
}

bc_status store_text_read_index(const store_segment *segment, bc_arena *arena, store_part *map,
                                store_text_index *index, bc_error *error) {
    STORE_PART(part);
    store_section all = {0, segment->facts.index_size, segment->facts.index_checksum};
    const void *entries = NULL;
    if (all.size < STORE_MAPPED_BYTES) {
        BC_TRY(store_segment_open_index(segment, &part, error));
        BC_TRY(store_section_read(&part, all, arena, &entries, error));
    } else {
        BC_TRY(store_segment_open_index(segment, map, error));
        BC_TRY(store_part_map(map, error));
        store_part_close_descriptor(map);
        BC_TRY(store_part_verify(map, all.checksum, &(bc_runtime){0}, error));
        entries = map->map;
    }
    *index = (store_text_index){entries, all.size / sizeof(store_block_entry)};
    return BC_OK;
}

static store_block_entry entry_before(store_text_index index, size_t block) {
    return block > 0 ? index.entries[block - 1] : (store_block_entry){0};
}

static bc_status read_block(const store_part *text, store_text_index index, size_t block,
                            bc_buffer *rows, bc_error *error) {
    uint64_t start = entry_before(index, block).end_offset;
    rows->size = 0;
    BC_TRY(read_more(text, start, index.entries[block].end_offset - start, rows, error));
    return store_checksum(rows->bytes, rows->size) == index.entries[block].checksum
               ? BC_OK
               : store_part_damaged(text, error);
}

static bc_status seek_block(const store_part *text, store_text_index index, int64_t number,
                            store_text_cursor *cursor, bc_error *error) {
    size_t low = 0;
    for (size_t high = index.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (index.entries[middle].end_row <= (uint64_t)number) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    if (low == index.count) {
        return store_part_damaged(text, error);
    }
    BC_TRY(read_block(text, index, low, &cursor->block, error));
    *cursor = (store_text_cursor){cursor->block, 0, entry_before(index, low).end_row,
                                  index.entries[low].end_row};
    return BC_OK;
}

bc_status store_text_find(const store_part *text, store_text_index index, int64_t number,
                          store_text_cursor *cursor, store_row *row, bc_error *error) {
    if ((uint64_t)number < cursor->next || (uint64_t)number >= cursor->end) {
        BC_TRY(seek_block(text, index, number, cursor, error));
    }
    for (; cursor->next <= (uint64_t)number; cursor->next++) {
        if (!take_row(&cursor->block, &cursor->used, row)) {
            return store_part_damaged(text, error);
        }
    }
    return BC_OK;
}

bc_status store_text_visit(const store_part *text, store_text_index index, store_row_visitor *visit,
                           void *context, bc_error *error) {
    BC_SCRATCH_BUFFER(rows);
    int64_t number = 0;
    for (size_t block = 0; block < index.count; block++) {
        BC_TRY(read_block(text, index, block, &rows, error));
        store_row row;
        for (size_t used = 0; take_row(&rows, &used, &row);) {
            BC_TRY(visit(context, number++, row, error));
        }
    }
    return BC_OK;
}
