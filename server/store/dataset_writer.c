#include "server/store/dataset_writer.h"

#include "core/base/arena.h"

#include <math.h>
#include <string.h>

enum { RECODE_ROWS = 1 << 15 };

bc_status store_dataset_create(store_dataset_writer *writer, const char *folder, bc_error *error) {
    *writer = (store_dataset_writer){.folder = folder};
    BC_TRY(store_text_create(&writer->text, folder, error));
    return store_part_create(&writer->values, folder, "values", error);
}

void store_dataset_writer_close(store_dataset_writer *writer) {
    store_text_close(&writer->text);
    store_part_close(&writer->values);
}

static uint64_t offset_of(const store_dataset_writer *writer, size_t field, size_t row) {
    return (field * writer->rows + row) * sizeof(double);
}

bc_status store_dataset_write_values(store_dataset_writer *writer, size_t field, size_t row,
                                     const double *values, size_t count, bc_error *error) {
    return store_part_write(&writer->values, offset_of(writer, field, row), values,
                            count * sizeof *values, error);
}

bc_status store_dataset_recode(store_dataset_writer *writer, size_t field, const double *codes,
                               bc_error *error) {
    BC_SCRATCH(scratch);
    double *values = BC_RESERVE(&scratch, double, bc_min(RECODE_ROWS, writer->rows));
    BC_TRY(bc_arena_status(&scratch, error));
    for (size_t row = 0; row < writer->rows; row += RECODE_ROWS) {
        size_t count = bc_min(RECODE_ROWS, writer->rows - row);
        BC_TRY(store_part_read(&writer->values, offset_of(writer, field, row), values,
                               count * sizeof *values, error));
        bool changed = false;
        for (size_t i = 0; i < count; i++) {
            if (!isnan(values[i])) {
                double code = codes ? codes[(int)values[i]] : 0;
                changed |= code != values[i];
                values[i] = code;
            }
        }
        if (changed) {
            BC_TRY(store_dataset_write_values(writer, field, row, values, count, error));
        }
    }
    return BC_OK;
}

static void append_string(bc_buffer *bytes, const char *text) {
    bc_buffer_append(bytes, text, strlen(text) + 1);
}

static void append_columns(bc_buffer *bytes, const bc_table *table, const size_t *fields) {
    for (size_t c = 0; c < table->column_count; c++) {
        const bc_column *column = &table->columns[c];
        store_column_entry entry = {.field = fields[c],
                                    .type = column->type,
                                    .too_many_levels = column->too_many_levels,
                                    .row_names = column->row_names,
                                    .level_count = column->level_count,
                                    .missing = column->missing,
                                    .first_text_row = column->first_text_row};
        bc_buffer_append(bytes, &entry, sizeof entry);
    }
    for (size_t c = 0; c < table->column_count; c++) {
        const bc_column *column = &table->columns[c];
        append_string(bytes, column->name);
        append_string(bytes, column->first_text ? column->first_text : "");
        for (size_t level = 0; level < column->level_count; level++) {
            append_string(bytes, column->levels[level]);
        }
    }
}

static bc_status write_manifest(const char *folder, bc_buffer *bytes, bc_error *error) {
    BC_TRY(bc_buffer_status(bytes, error));
    size_t start = offsetof(store_manifest, version);
    ((store_manifest *)bytes->bytes)->checksum =
        store_checksum(bytes->bytes + start, bytes->size - start);
    store_part part __attribute__((cleanup(store_part_close))) = {0};
    BC_TRY(store_part_create(&part, folder, "manifest", error));
    BC_TRY(store_part_write(&part, 0, bytes->bytes, bytes->size, error));
    return store_part_sync(&part, error);
}

bc_status store_dataset_commit(store_dataset_writer *writer, const bc_table *table,
                               const size_t *fields, char decimal_mark, bc_error *error) {
    store_part_start_sync(&writer->values);
    store_manifest manifest = {.version = STORE_DATASET_VERSION,
                               .rows = writer->rows,
                               .columns = table->column_count,
                               .fields = writer->fields,
                               .decimal_mark = (uint64_t)decimal_mark,
                               .text_size = writer->text.text.size,
                               .index_size = writer->text.index.size};
    memcpy(manifest.magic, STORE_DATASET_MAGIC, sizeof manifest.magic);
    BC_TRY(store_part_checksum(&writer->values, &manifest.values_checksum, error));
    BC_TRY(store_part_checksum(&writer->text.index, &manifest.index_checksum, error));
    BC_TRY(store_part_sync(&writer->text.text, error));
    BC_TRY(store_part_sync(&writer->text.index, error));
    BC_TRY(store_part_sync(&writer->values, error));

    BC_SCRATCH_BUFFER(bytes);
    bc_buffer_append(&bytes, &manifest, sizeof manifest);
    append_columns(&bytes, table, fields);
    BC_TRY(write_manifest(writer->folder, &bytes, error));

    store_part folder __attribute__((cleanup(store_part_close))) = {0};
    BC_TRY(store_part_open(&folder, writer->folder, ".", error));
    return store_part_sync(&folder, error);
}
