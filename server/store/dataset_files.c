#include "server/store/dataset_files.h"

#include "api/number_text.h"
#include "server/store/dataset_text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    api_dataset base;
    bc_arena arena;
    store_part manifest, values, text, index;
    const store_manifest *facts;
    const store_column_entry *entries;
} stored_dataset;

/* Drops the marks between thousands, and makes the decimal mark a point and the minus ASCII. */
static void plain_number(char *text, char decimal_mark) {
    char *end = text;
    for (const char *at = text; *at; at++) {
        if (*at == decimal_mark) {
            *end++ = '.';
        } else if (at == text && strncmp(at, "−", strlen("−")) == 0) {
            *end++ = '-';
        } else if ((*at >= '0' && *at <= '9') || strchr("+-eE", *at)) {
            *end++ = *at;
        }
    }
    *end = '\0';
}

static bc_status uploaded_text(const stored_dataset *self, int64_t number, bc_arena *arena,
                               const char **texts, bc_error *error) {
    BC_SCRATCH_BUFFER(block);
    store_row row = {0};
    BC_TRY(store_text_find(&self->text, &self->index, number, &block, &row, error));
    char *fields = BC_COPY(arena, char, row.fields, row.size);
    BC_TRY(bc_arena_status(arena, error));
    const bc_table *table = &self->base.table;
    for (size_t at = 0, field = 0, c = 0; at < row.size && c < table->column_count; field++) {
        char *text = fields + at;
        at += strnlen(text, row.size - at) + 1;
        if (field != self->entries[c].field) {
            continue;
        }
        if (!isnan(table->columns[c].values[number])) {
            if (table->columns[c].type == BC_COLUMN_NUMBER) {
                plain_number(text, (char)self->facts->decimal_mark);
            }
            texts[c] = text;
        }
        c++;
    }
    return BC_OK;
}

/* An array of numbers came with no text. */
static bc_status printed_text(const bc_table *table, int64_t row, bc_arena *arena,
                              const char **texts, bc_error *error) {
    char *room = BC_RESERVE(arena, char, table->column_count *API_NUMBER_TEXT_SIZE);
    BC_TRY(bc_arena_status(arena, error));
    for (size_t c = 0; c < table->column_count; c++) {
        double value = table->columns[c].values[row];
        if (!isnan(value)) {
            texts[c] = room;
            room += api_number_text(value, room) + 1;
        }
    }
    return BC_OK;
}

static bc_status row_text(const api_dataset *dataset, int64_t row, bc_arena *arena,
                          const char ***fields, bc_error *error) {
    const stored_dataset *self = (const stored_dataset *)dataset;
    if (row < 0 || row >= dataset->table.rows) {
        return BC_FAIL(error, BC_ERR_INTERNAL, "The dataset has no row %lld.", (long long)row);
    }
    *fields = BC_NEW(arena, const char *, dataset->table.column_count);
    BC_TRY(bc_arena_status(arena, error));
    return self->text.size > 0 ? uploaded_text(self, row, arena, *fields, error)
                               : printed_text(&dataset->table, row, arena, *fields, error);
}

static int64_t line_of(const api_dataset *dataset, int64_t number) {
    const stored_dataset *self = (const stored_dataset *)dataset;
    BC_SCRATCH_BUFFER(block);
    store_row row = {0};
    bc_error ignored;
    bool found =
        number >= 0 && number < dataset->table.rows &&
        store_text_find(&self->text, &self->index, number, &block, &row, &ignored) == BC_OK;
    return found ? row.line : 0;
}

static bc_status open_manifest(stored_dataset *self, const char *folder, bc_error *error) {
    store_part *part = &self->manifest;
    BC_TRY(store_part_open(part, folder, "manifest", error));
    BC_TRY(store_part_map(part, error));
    BC_TRY(store_part_fetch(part, 0, part->size, error));
    const store_manifest *facts = self->facts = part->map;
    size_t start = offsetof(store_manifest, version);
    if (part->size < start + sizeof facts->version ||
        memcmp(facts->magic, STORE_DATASET_MAGIC, sizeof facts->magic) != 0 ||
        facts->checksum != store_checksum((const char *)facts + start, part->size - start)) {
        return store_part_damaged(part, error);
    }
    if (facts->version > STORE_DATASET_VERSION) {
        return BC_FAIL(error, BC_ERR_UNSUPPORTED,
                       "The dataset is stored in format %llu, and this bcored reads up to format "
                       "%d. Use a newer bcored.",
                       (unsigned long long)facts->version, STORE_DATASET_VERSION);
    }
    return part->size < sizeof *facts ? store_part_damaged(part, error) : BC_OK;
}

static bc_status open_sized(store_part *part, const char *folder, const char *name, uint64_t size,
                            bc_error *error) {
    BC_TRY(store_part_open(part, folder, name, error));
    return part->size == size ? BC_OK : store_part_damaged(part, error);
}

static bc_status map_checked(store_part *part, uint64_t checksum, const bc_runtime *runtime,
                             bc_error *error) {
    BC_TRY(store_part_map(part, error));
    return store_part_verify(part, checksum, runtime, error);
}

static const char *take_string(bc_reader *reader) {
    const char *text = reader->bytes, *end = memchr(text, '\0', reader->size);
    if (!end) {
        reader->failed = true;
        return "";
    }
    reader->bytes = end + 1;
    reader->size -= (size_t)(end + 1 - text);
    return text;
}

static bc_status read_columns(stored_dataset *self, bc_error *error) {
    const store_manifest *facts = self->facts;
    bc_reader reader = {.bytes = (const char *)(facts + 1),
                        .size = self->manifest.size - sizeof *facts};
    self->entries = BC_TAKE(&reader, store_column_entry, facts->columns);
    if (!self->entries) {
        return store_part_damaged(&self->manifest, error);
    }
    bc_column *columns = BC_NEW(&self->arena, bc_column, facts->columns);
    BC_TRY(bc_arena_status(&self->arena, error));
    for (size_t c = 0; c < facts->columns; c++) {
        const store_column_entry *entry = &self->entries[c];
        if (entry->field >= facts->fields || entry->level_count > reader.size) {
            return store_part_damaged(&self->manifest, error);
        }
        const char *name = take_string(&reader), *first_text = take_string(&reader);
        const char **levels =
            entry->level_count ? BC_NEW(&self->arena, const char *, entry->level_count) : NULL;
        BC_TRY(bc_arena_status(&self->arena, error));
        for (size_t level = 0; level < entry->level_count; level++) {
            levels[level] = take_string(&reader);
        }
        columns[c] = (bc_column){
            .name = name,
            .type = (bc_column_type)entry->type,
            .values = (const double *)self->values.map + entry->field * facts->rows,
            .missing = entry->missing,
            .levels = levels,
            .level_count = entry->level_count,
            .too_many_levels = entry->too_many_levels,
            .row_names = entry->row_names,
            .first_text_row = entry->first_text_row,
            .first_text = *first_text ? first_text : NULL,
        };
    }
    self->base.table = (bc_table){
        .rows = (int64_t)facts->rows, .column_count = facts->columns, .columns = columns};
    return reader.failed ? store_part_damaged(&self->manifest, error) : BC_OK;
}

static bc_status open_parts(stored_dataset *self, const char *folder, const bc_runtime *runtime,
                            bc_error *error) {
    BC_TRY(open_manifest(self, folder, error));
    const store_manifest *facts = self->facts;
    BC_TRY(open_sized(&self->text, folder, "text", facts->text_size, error));
    BC_TRY(open_sized(&self->index, folder, "index", facts->index_size, error));
    BC_TRY(open_sized(&self->values, folder, "values", facts->rows * facts->fields * sizeof(double),
                      error));
    BC_TRY(map_checked(&self->index, facts->index_checksum, runtime, error));
    BC_TRY(map_checked(&self->values, facts->values_checksum, runtime, error));
    return read_columns(self, error);
}

bc_status store_dataset_open(const char *folder, const bc_runtime *runtime, api_dataset **dataset,
                             bc_error *error) {
    *dataset = NULL;
    stored_dataset *self = calloc(1, sizeof *self);
    if (!self) {
        return BC_FAIL_MEMORY(error);
    }
    self->base = (api_dataset){.row_text = row_text, .line_of = line_of};
    bc_status status = open_parts(self, folder, runtime, error);
    if (status == BC_OK) {
        *dataset = &self->base;
    } else {
        store_dataset_close(&self->base);
    }
    return status;
}

void store_dataset_close(api_dataset *dataset) {
    stored_dataset *self = (stored_dataset *)dataset;
    if (self) {
        store_part_close(&self->manifest);
        store_part_close(&self->values);
        store_part_close(&self->text);
        store_part_close(&self->index);
        bc_arena_free(&self->arena);
        free(self);
    }
}
