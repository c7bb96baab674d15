#include "server/ingest/json_rows.h"

#include "server/ingest/limits.h"

#include <stdio.h>

static ingest_field string_of(const json_t *value) {
    return (ingest_field){json_string_value(value), json_string_length(value)};
}

static bc_status point_at_row(const ingest_json_rows *rows, int64_t row, bc_status status,
                              bc_error *error) {
    error->row = row;
    (void)snprintf(error->pointer, sizeof error->pointer, "%s/%lld", rows->positions ? "" : "/rows",
                   (long long)row);
    return status;
}

static bc_status refuse_width(const ingest_json_rows *rows, int64_t row, int64_t line, size_t count,
                              size_t width, bc_error *error) {
    return point_at_row(rows, row,
                        INGEST_FAIL(error, BC_ERR_DATA, line, "",
                                    "Row %lld has %zu value%s, but the table has %zu columns. "
                                    "Write null for a missing value.",
                                    (long long)row, count, count == 1 ? "" : "s", width),
                        error);
}

bc_status ingest_json_take_names(ingest_json_rows *rows, ingest_draft *draft,
                                 ingest_json_piece names, bc_error *error) {
    size_t count = json_array_size(names.value);
    for (size_t i = 0; i < count; i++) {
        const json_t *name = json_array_get(names.value, i);
        if (!json_is_string(name)) {
            char pointer[32];
            (void)snprintf(pointer, sizeof pointer, "/columns/%zu", i);
            return BC_FAIL_FIELD(error, BC_ERR_FIELD, pointer, "A column's name must be a string.");
        }
        BC_TRY(ingest_add_name(draft, string_of(name), names.line, error));
    }
    if (draft->writer.text.rows > 0 && rows->width != count) {
        return refuse_width(rows, 0, rows->line, rows->width, count, error);
    }
    rows->named = true;
    rows->width = count;
    return ingest_settle_names(draft, error);
}

/* The next number in valid JSON, as it was written: jansson keeps only its value. */
static ingest_field next_number(const char **cursor) {
    const char *at = *cursor;
    for (bool quoted = false; *at && (quoted || (*at != '-' && (*at < '0' || *at > '9'))); at++) {
        quoted ^= *at == '"';
        at += *at == '\\';
    }
    ingest_field number = {at, strspn(at, "0123456789+-.eE")};
    *cursor = at + number.size;
    return number;
}

static bc_status set_cell(ingest_json_rows *rows, const ingest_draft *draft, size_t field,
                          const json_t *value, ingest_json_piece *row, bc_error *error) {
    const char *name = field < draft->names.count ? draft->names.items[field] : "";
    int64_t number = draft->writer.text.rows;
    ingest_field cell = {"", 0};
    if (json_is_string(value)) {
        cell = ingest_trim(string_of(value));
    } else if (json_is_number(value)) {
        cell = next_number(&row->text);
    } else if (json_is_boolean(value)) {
        cell = json_is_true(value) ? (ingest_field){"true", 4} : (ingest_field){"false", 5};
    } else if (!json_is_null(value)) {
        return point_at_row(rows, number,
                            INGEST_FAIL(error, BC_ERR_DATA, row->line, name,
                                        "Row %lld has a nested array or object. Flatten it: a "
                                        "value is a number, a string, true, false or null.",
                                        (long long)number),
                            error);
    }
    if (cell.size > INGEST_MAX_FIELD_BYTES) {
        return ingest_refuse_long_field(row->line, name, error);
    }
    while (rows->cells.size <= field * sizeof cell && !rows->cells.failed) {
        bc_buffer_append(&rows->cells, &(ingest_field){"", 0}, sizeof cell);
    }
    BC_TRY(bc_buffer_status(&rows->cells, error));
    ((ingest_field *)rows->cells.bytes)[field] = cell;
    return BC_OK;
}

static bc_status store_cells(ingest_json_rows *rows, ingest_draft *draft, int64_t line,
                             bc_error *error) {
    const ingest_field *cells = (const ingest_field *)rows->cells.bytes;
    size_t count = rows->cells.size / sizeof *cells;
    store_text_writer *writer = &draft->writer.text;
    BC_TRY(ingest_check_shape(draft, (uint64_t)writer->rows + 1, bc_max(draft->names.count, 1),
                              error));
    rows->cells.size = rows->text.size = 0;
    for (size_t field = 0; field < count; field++) {
        bc_buffer_append(&rows->text, cells[field].text, cells[field].size);
        bc_buffer_append(&rows->text, "", 1);
    }
    BC_TRY(bc_buffer_status(&rows->text, error));
    return store_text_append(
        writer, (store_row){count > 0 ? rows->text.bytes : "", rows->text.size, line}, error);
}

bc_status ingest_json_take_array(ingest_json_rows *rows, ingest_draft *draft, ingest_json_piece row,
                                 bc_error *error) {
    size_t count = json_array_size(row.value);
    int64_t number = draft->writer.text.rows;
    if (count > INGEST_MAX_COLUMNS) {
        return ingest_refuse_columns(row.line, error);
    }
    if (number == 0 && !rows->named) {
        rows->width = count;
        rows->line = row.line;
    }
    if (count != rows->width) {
        return refuse_width(rows, number, row.line, count, rows->width, error);
    }
    for (size_t field = 0; field < count; field++) {
        BC_TRY(set_cell(rows, draft, field, json_array_get(row.value, field), &row, error));
    }
    return store_cells(rows, draft, row.line, error);
}

bc_status ingest_json_take_record(ingest_json_rows *rows, ingest_draft *draft,
                                  ingest_json_piece row, bc_error *error) {
    rows->positions = rows->positions ? rows->positions : json_object();
    BC_TRY(api_built(rows->positions, error));
    const char *key;
    json_t *value;
    json_object_foreach((json_t *)row.value, key, value) {
        const json_t *position = json_object_get(rows->positions, key);
        size_t field = position ? (size_t)json_integer_value(position) : draft->names.count;
        if (!position) {
            BC_TRY(ingest_add_name(draft, (ingest_field){key, strlen(key)}, row.line, error));
            api_set(&rows->positions, key, json_integer((json_int_t)field));
            BC_TRY(api_built(rows->positions, error));
        }
        BC_TRY(set_cell(rows, draft, field, value, &row, error));
    }
    return store_cells(rows, draft, row.line, error);
}

void ingest_json_rows_free(ingest_json_rows *rows) {
    json_decref(rows->positions);
    bc_buffer_free(&rows->cells);
    bc_buffer_free(&rows->text);
}
