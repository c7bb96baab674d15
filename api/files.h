/* Writing a job's files. A listed file is in the result's `files`. The others are the job's own
 * state, which later jobs read; each of those states its format version. */
#pragma once

#include "api/job.h"

typedef enum { API_FILE_LISTED, API_FILE_PRIVATE } api_file_role;

/* It need not check its writes: one that failed is reported when the file is closed. */
typedef bc_status api_file_writer(FILE *file, void *context, bc_error *error);

bc_status api_write_file(api_job *job, const char *name, api_file_role role, api_file_writer *write,
                         void *context, bc_error *error);
bc_status api_write_bytes(api_job *job, const char *name, api_file_role role, const void *bytes,
                          size_t size, bc_error *error);
/* Fails with BC_ERR_MEMORY if `value` is NULL. */
bc_status api_write_json(api_job *job, const char *name, api_file_role role, const json_t *value,
                         bc_error *error);
/* A JSON file of an opened job, as a new reference. */
bc_status api_read_json(api_job *job, const char *parent, const char *name, json_t **value,
                        bc_error *error);

typedef struct api_csv api_csv;
typedef bc_status api_csv_writer(api_csv *csv, void *context, bc_error *error);

/* A listed CSV file. Text that a spreadsheet would run as a formula gets a leading apostrophe; if
 * there was any, `write` is called once more for the raw file. */
bc_status api_write_csv(api_job *job, const char *name, api_csv_writer *write, void *context,
                        bc_error *error);

/* A header for a user's `name` that the file has for a column of its own: that name with
 * underscores added until none of `taken` has it. Warns of it. NULL if the job's arena failed. */
const char *api_csv_rename(api_job *job, const char *file, const char *name,
                           const bc_strings *taken);

/* One field each. NULL and NaN are NA. Numbers read back exactly. */
void api_csv_text(api_csv *csv, const char *text);
void api_csv_number(api_csv *csv, double value);
void api_csv_integer(api_csv *csv, int64_t value);
/* Fields that are already text, with commas between them. */
void api_csv_fields(api_csv *csv, const char *fields, size_t size);
/* What api_csv_number writes, in room for API_NUMBER_TEXT_SIZE bytes. Gives its length. */
size_t api_csv_number_text(double value, char *text);
void api_csv_end_row(api_csv *csv);
/* A whole line as it is, such as a comment in Stan's format. */
void api_csv_line(api_csv *csv, const char *line);
