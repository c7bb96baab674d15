#include "tests/server/ingest/upload.h"

#include "api/number_text.h"
#include "server/ingest/records.h"
#include "server/store/dataset_lineage.h"
#include "server/store/dataset_segment.h"

#include <math.h>
#include <stdlib.h>

bc_status test_upload_run(test_upload *upload, ingest_options options, const void *bytes,
                          size_t size, size_t piece) {
    test_upload_free(upload);
    const char *parent = getenv("TMPDIR");
    snprintf(upload->folder, sizeof upload->folder, "%s/bcore-upload-XXXXXX",
             parent ? parent : "/tmp");
    if (!mkdtemp(upload->folder)) {
        perror(upload->folder);
        abort();
    }
    options.content_type = options.content_type ? options.content_type : "text/csv";
    ingest *running = NULL;
    bc_error *error = &upload->error;
    bc_status status = ingest_begin(&options, upload->folder, &running, error);
    for (size_t at = 0; status == BC_OK && at < size; at += bc_min(piece, size - at)) {
        status = ingest_feed(running, (const char *)bytes + at, bc_min(piece, size - at), error);
    }
    if (status == BC_OK) {
        status = ingest_finish(running, &upload->summary, error);
    }
    ingest_free(running);
    upload->id = store_dataset_id_of(upload->folder);
    BC_TRY(status);
    BC_TRY(store_dataset_open(upload->folder, &upload->dataset, error));
    for (size_t c = 0; c < upload->dataset->table.column_count; c++) {
        BC_TRY(bc_table_load(&upload->dataset->table, c, &(bc_runtime){0}, error));
    }
    return BC_OK;
}

void test_upload_free(test_upload *upload) {
    store_dataset_close(upload->dataset);
    json_decref(upload->summary);
    bc_buffer_free(&upload->text);
    if (*upload->folder) {
        store_dataset_remove(upload->folder);
    }
    *upload = (test_upload){0};
}

static bc_buffer *fresh_text(test_upload *upload) {
    upload->text.size = 0;
    bc_buffer_append(&upload->text, "", 0);
    return &upload->text;
}

const char *test_upload_values(test_upload *upload) {
    const bc_table *table = &upload->dataset->table;
    bc_buffer *text = fresh_text(upload);
    for (int64_t row = -1; row < table->rows; row++) {
        for (size_t c = 0; c < table->column_count; c++) {
            const bc_column *column = &table->columns[c];
            char number[API_NUMBER_TEXT_SIZE];
            if (row < 0 || isnan(column->values[row])) {
                bc_buffer_printf(text, "%s", row < 0 ? column->name : "NA");
            } else if (column->level_count > 0) {
                bc_buffer_printf(text, "'%s'", column->levels[(size_t)column->values[row]]);
            } else {
                bc_buffer_append(text, number, api_number_text(column->values[row], number));
            }
            bc_buffer_append(text, c + 1 < table->column_count ? "," : "\n", 1);
        }
    }
    return text->bytes;
}

int64_t test_line_of(const api_dataset *dataset, int64_t row) {
    int64_t line = 0;
    bc_error error;
    return dataset->line_of(dataset, row, &line, &error) == BC_OK ? line : -1;
}

const char *test_upload_texts(test_upload *upload) {
    const api_dataset *dataset = upload->dataset;
    bc_buffer *text = fresh_text(upload);
    for (int64_t row = 0; row < dataset->table.rows; row++) {
        BC_SCRATCH(scratch);
        const char **fields;
        if (dataset->row_text(dataset, &(int64_t){row}, 1, &scratch, &fields, &upload->error) !=
            BC_OK) {
            return upload->error.detail;
        }
        bc_buffer_printf(text, "%lld:", (long long)test_line_of(dataset, row));
        for (size_t c = 0; c < dataset->table.column_count; c++) {
            bc_buffer_printf(text, "%s%c", fields[c] ? fields[c] : "NA",
                             c + 1 < dataset->table.column_count ? '|' : '\n');
        }
    }
    return text->bytes;
}

const char *test_upload_warnings(test_upload *upload) {
    const json_t *warnings = json_object_get(upload->summary, "warnings");
    bc_buffer *text = fresh_text(upload);
    for (size_t i = 0; i < json_array_size(warnings); i++) {
        bc_buffer_printf(text, "%s\n", json_string_value(json_array_get(warnings, i)));
    }
    return text->bytes;
}

static bc_status print_record(void *records, const ingest_record *record, bc_error *error) {
    if (record->filled > 0) {
        bc_buffer_printf(records, "%lld:%zu:%zu:%zu:", (long long)record->line, record->count,
                         record->filled, record->extent);
        for (size_t i = 0; i < record->size; i++) {
            bc_buffer_append(records, record->fields[i] ? &record->fields[i] : "|", 1);
        }
    }
    return bc_buffer_status(records, error);
}

bc_status test_split_records(const char *csv, size_t size, char delimiter, size_t piece,
                             bc_buffer *records) {
    bc_buffer_append(records, "", 0);
    ingest_records reader;
    ingest_records_init(&reader, delimiter, 1, print_record, records);
    bc_error error;
    bc_status status = BC_OK;
    for (size_t at = 0; status == BC_OK && at < size; at += bc_min(piece, size - at)) {
        status = ingest_records_feed(&reader, csv + at, bc_min(piece, size - at), &error);
    }
    if (status == BC_OK) {
        status = ingest_records_finish(&reader, &error);
    }
    ingest_records_free(&reader);
    return status;
}
