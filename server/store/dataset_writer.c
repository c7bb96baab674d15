#include "server/store/dataset_writer.h"

#include "server/store/dataset_runs.h"

#include <math.h>
#include <string.h>

enum { RECODE_ROWS = 1 << 15 };

static bool has_levels(const store_segment *segment) {
    bool found = segment->facts.version == 1;
    for (size_t c = 0; c < segment->facts.columns; c++) {
        const store_column_entry *entry = &segment->columns[c].entry;
        found |= entry->levels.size > 0 || entry->places.size > 0;
    }
    return found;
}

bc_status store_dataset_create(store_dataset_writer *writer, const char *folder,
                               const store_segment *base, bc_error *error) {
    *writer = (store_dataset_writer){folder, base, .facts.version = STORE_DATASET_VERSION};
    memcpy(writer->facts.magic, STORE_DATASET_MAGIC, sizeof writer->facts.magic);
    if (base) {
        writer->facts.first_row = base->facts.first_row + base->facts.rows;
        writer->facts.base = base->id;
        writer->facts.base_checksum = base->facts.checksum;
        writer->facts.levels_base = has_levels(base) ? base->id : base->facts.levels_base;
    }
    BC_TRY(store_text_create(&writer->text, folder, error));
    return store_part_create(&writer->values, folder, "values", error);
}

void store_dataset_writer_close(store_dataset_writer *writer) {
    store_text_close(&writer->text);
    store_part_close(&writer->values);
}

void store_dataset_set_shape(store_dataset_writer *writer, size_t rows, size_t fields) {
    store_manifest *facts = &writer->facts;
    facts->rows = writer->rows = rows;
    facts->fields = writer->fields = fields;
    facts->values_stride = rows * sizeof(double);
    if (facts->values_stride >= STORE_MAPPED_BYTES) {
        facts->values_start = facts->first_row * sizeof(double) % STORE_PAGE_BYTES;
        facts->values_stride += -facts->values_stride % STORE_PAGE_BYTES;
    }
}

static uint64_t offset_of(const store_dataset_writer *writer, size_t field, size_t row) {
    return store_field_offset(&writer->facts, field) + row * sizeof(double);
}

bc_status store_dataset_write_values(store_dataset_writer *writer, size_t field, size_t row,
                                     const double *values, size_t count, bc_error *error) {
    for (size_t done = 0, part; done < count; done += part, field++, row = 0) {
        part = bc_min(count - done, writer->rows - row);
        BC_TRY(store_part_write(&writer->values, offset_of(writer, field, row), values + done,
                                part * sizeof *values, error));
    }
    return BC_OK;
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

/* What follows the fields in `values`. */
typedef struct {
    uint64_t offset;
    bc_buffer bytes;
    size_t section_start;
} trailer;

static void free_trailer(trailer *self) {
    bc_buffer_free(&self->bytes);
}

static store_section end_section(trailer *self) {
    size_t start = self->section_start, size = self->bytes.size - start;
    self->section_start = self->bytes.size;
    return (store_section){self->offset + start, size,
                           size ? store_checksum(self->bytes.bytes + start, size) : 0};
}

/* `values` has room for a run. */
static bc_status add_sections(store_dataset_writer *writer, const store_column_entry *before,
                              store_column *column, double *values, trailer *out, bc_error *error) {
    store_column_entry *entry = &column->entry;
    uint64_t first_row = writer->facts.first_row;
    entry->least = before ? before->least : INFINITY;
    entry->most = before ? before->most : -INFINITY;
    entry->whole = !before || before->whole;
    for (size_t row = 0, count; row < writer->rows; row += count) {
        count = store_run_length(first_row + row, first_row + writer->rows);
        BC_TRY(store_part_read(&writer->values, offset_of(writer, entry->field, row), values,
                               count * sizeof *values, error));
        store_run run = store_measure_run(values, count);
        store_widen_range(entry, values, count);
        bc_buffer_append(&out->bytes, &run, sizeof run);
    }
    entry->runs = end_section(out);
    for (size_t level = before ? before->level_count : 0; level < entry->level_count; level++) {
        append_string(&out->bytes, column->levels[level]);
    }
    entry->levels = end_section(out);
    if (column->places) {
        bc_buffer_append(&out->bytes, column->places, entry->level_count * sizeof *column->places);
    }
    entry->places = end_section(out);
    return bc_buffer_status(&out->bytes, error);
}

static bc_status finish_values(store_dataset_writer *writer, const store_contents *contents,
                               bc_error *error) {
    BC_SCRATCH(scratch);
    store_manifest *facts = &writer->facts;
    trailer out
        __attribute__((cleanup(free_trailer))) = {.offset = offset_of(writer, writer->fields, 0)};
    double *values = BC_RESERVE(&scratch, double, BC_RUN_ROWS);
    BC_TRY(bc_arena_status(&scratch, error));
    for (size_t c = 0; c < contents->column_count; c++) {
        BC_TRY(add_sections(writer, writer->base ? &writer->base->columns[c].entry : NULL,
                            &contents->columns[c], values, &out, error));
    }
    BC_TRY(store_part_write(&writer->values, out.offset, out.bytes.bytes, out.bytes.size, error));
    facts->values_size = writer->values.size;
    return store_gaps_checksum(&writer->values, facts, contents->columns, &facts->values_checksum,
                               error);
}

static bc_status write_manifest(const store_dataset_writer *writer, const store_contents *contents,
                                store_part *part, bc_error *error) {
    BC_SCRATCH_BUFFER(bytes);
    bc_buffer_append(&bytes, &writer->facts, sizeof writer->facts);
    for (size_t c = 0; c < contents->column_count; c++) {
        bc_buffer_append(&bytes, &contents->columns[c].entry, sizeof(store_column_entry));
    }
    for (size_t c = 0; c < contents->column_count; c++) {
        append_string(&bytes, contents->columns[c].name);
        append_string(&bytes, contents->columns[c].first_text);
    }
    append_string(&bytes, contents->missing_words);
    append_string(&bytes, contents->kept_words);
    BC_TRY(bc_buffer_status(&bytes, error));
    size_t start = offsetof(store_manifest, version);
    ((store_manifest *)bytes.bytes)->checksum =
        store_checksum(bytes.bytes + start, bytes.size - start);
    BC_TRY(store_part_create(part, writer->folder, "manifest", error));
    return store_part_write(part, 0, bytes.bytes, bytes.size, error);
}

bc_status store_dataset_commit(store_dataset_writer *writer, const store_contents *contents,
                               bc_error *error) {
    store_part_start_sync(&writer->values);
    store_manifest *facts = &writer->facts;
    facts->columns = contents->column_count;
    facts->decimal_mark = (uint64_t)contents->decimal_mark;
    facts->thousands = contents->thousands;
    facts->text_size = writer->text.text.size;
    facts->index_size = writer->text.index.size;
    BC_TRY(finish_values(writer, contents, error));
    BC_TRY(store_part_add_checksum(&writer->text.index, 0, facts->index_size,
                                   &facts->index_checksum, error));
    STORE_PART(manifest);
    STORE_PART(folder);
    BC_TRY(write_manifest(writer, contents, &manifest, error));
    BC_TRY(store_part_open(&folder, writer->folder, ".", error));
    const store_part *parts[] = {&writer->text.text, &writer->text.index, &writer->values,
                                 &manifest, &folder};
    for (size_t p = 0; p < BC_COUNT(parts); p++) {
        BC_TRY(store_part_sync(parts[p], error));
    }
    return BC_OK;
}
