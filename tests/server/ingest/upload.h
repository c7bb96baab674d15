/* Runs an upload into a temporary folder, and opens and loads what it stored. */
#pragma once

#include "core/base/buffer.h"
#include "server/ingest/ingest.h"
#include "server/store/dataset_files.h"
#include "server/store/dataset_format.h"

typedef struct {
    char folder[256];
    store_dataset_id id; /* for the option `extends` */
    json_t *summary;
    api_dataset *dataset;
    bc_error error;
    bc_buffer text;
} test_upload;

/* Frees the upload's last result first, and feeds `piece` bytes at a time. */
bc_status test_upload_run(test_upload *upload, ingest_options options, const void *bytes,
                          size_t size, size_t piece);
/* Also removes the folder. */
void test_upload_free(test_upload *upload);
#define TEST_UPLOAD(name) test_upload name __attribute__((cleanup(test_upload_free))) = {0}

/* The table that a model sees, as "x,g\n1.5,'a'\nNA,'b'\n". It lasts until the next call. */
const char *test_upload_values(test_upload *upload);
/* The rows that an export sees, after their lines, as "2:1.50|a\n3:NA|b\n". */
const char *test_upload_texts(test_upload *upload);
/* Or -1 on a failure. */
int64_t test_line_of(const api_dataset *dataset, int64_t row);
/* The warnings, one a line. */
const char *test_upload_warnings(test_upload *upload);

/* What the record reader alone makes of CSV that comes `piece` bytes at a time. */
bc_status test_split_records(const char *csv, size_t size, char delimiter, size_t piece,
                             bc_buffer *records);
