/* A row's fields as they were uploaded. */
#include "api/number_text.h"
#include "server/store/dataset_state.h"

#include <math.h>
#include <string.h>

void store_plain_number(char *text, char decimal_mark) {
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

bc_status store_load_index(stored_dataset *self, size_t segment, bc_error *error) {
    store_segment_state *state = &self->segment_states[segment];
    if (state->index.entries) {
        return BC_OK;
    }
    store_part_close(&state->index_map);
    return store_text_read_index(&self->segments.items[segment], &self->arena, &state->index_map,
                                 &state->index, error);
}

static size_t segment_of(const stored_dataset *self, int64_t row) {
    size_t low = 0;
    for (size_t high = self->segments.count; high - low > 1;) {
        size_t middle = low + (high - low) / 2;
        *(self->segments.items[middle].facts.first_row <= (uint64_t)row ? &low : &high) = middle;
    }
    return low;
}

typedef struct {
    const store_segment *segment; /* of the last row found, or NULL */
    store_part text;
    store_text_cursor cursor;
} row_reader;

static void close_reader(row_reader *reader) {
    store_part_close(&reader->text);
    bc_buffer_free(&reader->cursor.block);
    *reader = (row_reader){0};
}

#define ROW_READER(name) row_reader name __attribute__((cleanup(close_reader))) = {0}

static bc_status find_row(stored_dataset *self, int64_t number, row_reader *reader, store_row *row,
                          bc_error *error) {
    if (number < 0 || number >= self->base.table.rows) {
        return BC_FAIL(error, BC_ERR_INTERNAL, "The dataset has no row %lld.", (long long)number);
    }
    size_t s = segment_of(self, number);
    const store_segment *segment = &self->segments.items[s];
    bool opened = reader->segment && reader->segment == segment;
    if (!opened) {
        close_reader(reader);
        reader->segment = segment;
    }
    *row = (store_row){.fields = ""};
    if (segment->facts.text_size == 0) {
        return BC_OK;
    }
    if (!opened) {
        pthread_mutex_lock(&self->mutex);
        bc_status status = store_load_index(self, s, error);
        pthread_mutex_unlock(&self->mutex);
        BC_TRY(status);
        BC_TRY(store_segment_open_text(segment, &reader->text, error));
    }
    return store_text_find(&reader->text, self->segment_states[s].index,
                           number - (int64_t)segment->facts.first_row, &reader->cursor, row, error);
}

/* One a field of the segment, in `arena`, or NULL for those that the row leaves out. */
static char **split(store_row row, size_t count, bc_arena *arena) {
    char **fields = BC_NEW(arena, char *, count), *text = BC_NEW(arena, char, row.size + 1);
    if (!fields || !text) {
        return NULL;
    }
    memcpy(text, row.fields, row.size);
    for (size_t at = 0, field = 0; at < row.size && field < count; field++) {
        fields[field] = text + at;
        at += strlen(text + at) + 1;
    }
    return fields;
}

static bc_status text_of(stored_dataset *self, const store_segment *segment, size_t c, int64_t row,
                         char *uploaded, bc_arena *arena, const char **text, bc_error *error) {
    const bc_column *column = &self->base.table.columns[c];
    store_form form = (store_form)segment->columns[c].entry.form;
    double value = 0;
    if (form != STORE_IN_TEXT || segment->columns[c].entry.missing > 0) {
        BC_TRY(store_load_column(&self->source, c, &(bc_runtime){0}, error));
        value = column->values[row];
    }
    if (isnan(value)) {
        *text = NULL;
    } else if (form == STORE_AS_LEVELS) {
        *text = self->column_states[c].levels[(size_t)value];
    } else if (form == STORE_AS_NUMBERS) {
        char number[API_NUMBER_TEXT_SIZE];
        size_t length = api_number_text(value, number);
        *text = BC_COPY(arena, char, number, length + 1);
    } else {
        if (uploaded && column->type == BC_COLUMN_NUMBER) {
            store_plain_number(uploaded, (char)segment->facts.decimal_mark);
        }
        *text = uploaded ? uploaded : "";
    }
    return BC_OK;
}

bc_status store_row_text(const api_dataset *dataset, const int64_t *rows, size_t count,
                         bc_arena *arena, const char ***fields, bc_error *error) {
    stored_dataset *self = store_dataset_of(dataset->table.source);
    size_t columns = dataset->table.column_count;
    ROW_READER(reader);
    *fields = BC_NEW(arena, const char *, (count * columns));
    for (size_t i = 0; i < count; i++) {
        store_row found;
        BC_TRY(find_row(self, rows[i], &reader, &found, error));
        const store_segment *segment = reader.segment;
        char **uploaded = split(found, segment->facts.fields, arena);
        if (!uploaded || !*fields) {
            return BC_FAIL_MEMORY(error);
        }
        for (size_t c = 0; c < columns; c++) {
            BC_TRY(text_of(self, segment, c, rows[i], uploaded[segment->columns[c].entry.field],
                           arena, &(*fields)[i * columns + c], error));
        }
    }
    return bc_arena_status(arena, error);
}

bc_status store_line_of(const api_dataset *dataset, int64_t row, int64_t *line, bc_error *error) {
    ROW_READER(reader);
    store_row found = {0};
    BC_TRY(find_row(store_dataset_of(dataset->table.source), row, &reader, &found, error));
    *line = found.line;
    return BC_OK;
}
